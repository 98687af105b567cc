# What LLaMA-Factory 0.9.5 means on every backend: hparams/finetuning_args.py, data_args.py and model_args.py.
model: model_name_or_path

launch:
  - {when: export_dir=*, stop: "makes LLaMA-Factory export a model, and train nothing; give a file that trains"}
  - {when: "!do_train infer_backend=*", stop: "makes LLaMA-Factory run inference, and train nothing; give a file that trains"}
  - {when: "!do_train do_predict|do_eval", stop: "makes LLaMA-Factory evaluate a model, and train nothing; give a file that trains"}
  # It starts a process for each visible GPU itself, but its recipes for FSDP go through accelerate.
  - {when: "!@file=*fsdp*", $launcher/launcher: llamafactory-cli}

defaults:
  stage: sft
  finetuning_type: lora
  lora_rank: 8
  lora_target: all
  cutoff_len: 2048
  per_device_train_batch_size: 8
  freeze_vision_tower: true
  freeze_multi_modal_projector: true
  image_max_pixels: 589824

rules:
  - {when: "stage=dpo pref_loss=orpo|simpo", training.method: orpo}
  - {when: stage=dpo, training.method: dpo}
  - {when: stage=kto, training.method: kto}
  - {when: stage=rm, training.method: reward}
  - {when: "stage !stage=sft|pt|dpo|kto|rm|ppo", refuse: is no stage that a job describes}
  - {training.method: lm}
  - {when: "!stage=ppo", training.seq_len: $cutoff_len}
  - {when: packing|neat_packing, training.packing: packed}
  - {when: "stage=pt !packing=false", training.packing: packed}
  - {when: finetuning_type=lora, training.lora.rank: $lora_rank, training.lora.targets: $lora_target}
  - {when: "finetuning_type !finetuning_type=lora|full !@training.trained_layers", refuse_word: is neither full tuning nor LoRA}
  - {$use_peft: false}

harmless: >
  stage finetuning_type lora_* pref_* dpo_* kto_* ppo_* adapter_name_or_path adapter_folder pissa_* loraplus_* plot_loss train_on_prompt
  mask_history *thinking mix_strategy interleave_probs buffer_size resize_vocab additional_target create_new_adapter compute_accuracy
  disable_shuffling train_from_scratch eaft_alpha ray_* *template* dataset* overwrite_* preprocessing_* max_samples do_* ddp_timeout
  trust_remote_code dataloader_*
