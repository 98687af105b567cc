"""Builds the trainer of a rankcast job: Transformers' or TRL's own, on random weights and random tokens."""

import copy
import math
import random
import tempfile
from statistics import NormalDist, mean
from typing import Any

import datasets
import peft
import pyarrow
import tokenizers
import torch
import transformers
import trl
from trl.experimental import gkd

Keys = dict[str, Any]

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
VARYING_BATCHES = 12  # of one epoch, where lengths vary
OPTIMIZERS = {"adam-8bit": "adamw_8bit", "adafactor": "adafactor", "sgd": "sgd", "lion": "lion_32bit"}
# The modules behind each of LoRA's targets, in Llama and its kin, in Phi and in T5.
TARGETS = {
    "q": ["q_proj", "qkv_proj", "q"],
    "k": ["k_proj", "k"],
    "v": ["v_proj", "v"],
    "o": ["o_proj", "o"],
    "gate": ["gate_proj", "gate_up_proj", "wi_0"],
    "up": ["up_proj", "wi_1"],
    "down": ["down_proj", "wo"],
    "head": ["lm_head"],
}
SAVED = {"embedding": ["embed_tokens"], "head": ["lm_head"], "norms": ["layernorm", "norm"]}


def model_class(config: Any) -> Any:
    if hasattr(config, "vision_config"):
        return transformers.AutoModelForImageTextToText
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM
    return transformers.AutoModelForCausalLM


def quantize(model: Any, lora: Keys) -> None:
    """Gives storage to a model on the meta device, with the layers' matrices in bitsandbytes' types."""
    import bitsandbytes as bnb

    is_nf4 = lora["base_dtype"] == "nf4"
    for parent in list(model.modules()):
        for name, old in parent.named_children():
            if type(old) is not torch.nn.Linear or name == "lm_head":
                continue
            shape = (old.in_features, old.out_features, old.bias is not None)
            values = torch.empty_like(old.weight, device=DEVICE).normal_(std=0.02)
            if is_nf4:
                form = {"quant_type": "nf4", "compress_statistics": lora.get("double_quant", False)}
                new = bnb.nn.Linear4bit(*shape, compute_dtype=torch.bfloat16, device="meta", **form)
                new.weight = bnb.nn.Params4bit(values, requires_grad=False, module=new, **form).to(DEVICE)
            else:
                new = bnb.nn.Linear8bitLt(*shape, has_fp16_weights=False, threshold=6.0, device="meta")
                new.weight = bnb.nn.Int8Params(values, requires_grad=False)._quantize(DEVICE)
            if old.bias is not None:
                new.bias = torch.nn.Parameter(torch.zeros_like(old.bias, device=DEVICE))
            setattr(parent, name, new)
    for module in model.modules():
        if any(each.is_meta for each in (*module.parameters(False), *module.buffers(False))):
            model._init_weights(module.to_empty(device=DEVICE, recurse=False))
    model.tie_weights()
    setattr(model, "is_loaded_in_4bit" if is_nf4 else "is_loaded_in_8bit", True)


def base_model(keys: Keys, training: Keys) -> Any:
    config = transformers.AutoConfig.for_model(**copy.deepcopy(keys))
    lora = training.get("lora", {})
    is_quantized = lora.get("base_dtype") in ("nf4", "int8")
    is_half = lora or not training.get("master_weights", True) or training.get("mode") == "eval"
    with torch.device("meta" if is_quantized else DEVICE):
        model = model_class(config).from_config(
            config,
            attn_implementation="eager" if training["attention"] == "unfused" else "sdpa",
            dtype=torch.bfloat16 if is_half else torch.float32,
        )
    if is_quantized:
        quantize(model, lora)
    return model


def with_adapters(model: Any, training: Keys) -> Any:
    lora = training["lora"]
    if lora.get("upcast"):
        peft.prepare_model_for_kbit_training(model, use_gradient_checkpointing=False)
    targets = lora["targets"]
    config = peft.LoraConfig(
        r=lora["rank"],
        target_modules="all-linear" if targets == "all" else [name for t in targets for name in TARGETS[t]],
        exclude_modules=r".*(visual|vision_tower|multi_modal_projector)\..*",
        lora_dropout=0.05 if lora.get("dropout") else 0,
        modules_to_save=[name for part in lora.get("modules_to_save", []) for name in SAVED[part]],
    )
    return peft.get_peft_model(model, config, autocast_adapter_dtype=training.get("master_weights", True))


def lengths_of(training: Keys, count: int) -> list[int]:
    """Quantiles of the log-normal that rankcast assumes, in a fixed random order. One has `seq_len`."""
    longest = training["seq_len"]
    if "mean_seq_len" not in training:
        return [longest] * count
    shares = [math.exp(0.6 * NormalDist().inv_cdf((i + 0.5) / count)) for i in range(count - 1)]
    median = training["mean_seq_len"]
    for _ in range(20):
        lengths = [min(round(median * share), longest) for share in shares] + [longest]
        median *= training["mean_seq_len"] / mean(lengths)
    random.Random(0).shuffle(lengths)
    return lengths


def with_images(batch: Keys, config: Any, training: Keys) -> None:
    """Square images at the start of each sample, as the model's processor would lay them out."""
    vision, rows, images = config.vision_config, len(batch["input_ids"]), training["images"]
    side = training["image_size"] // vision.patch_size
    if hasattr(vision, "spatial_merge_size"):
        tokens = (side // vision.spatial_merge_size) ** 2
        width = 3 * vision.temporal_patch_size * vision.patch_size**2
        batch["pixel_values"] = torch.ones(rows * images * side**2, width)
        batch["image_grid_thw"] = torch.tensor([[1, side, side]] * rows * images)
    else:
        tokens = getattr(config, "mm_tokens_per_image", side**2)
        batch["pixel_values"] = torch.ones(rows * images, 3, vision.image_size, vision.image_size)
    for start in range(1, images * (tokens + 1), tokens + 1):
        batch["input_ids"][:, start : start + tokens] = config.image_token_id
    is_image = batch["input_ids"] == config.image_token_id
    batch["labels"][is_image] = -100
    if "image_grid_thw" in batch:
        batch["mm_token_type_ids"] = is_image.int()
    elif config.model_type == "gemma3":
        batch["token_type_ids"] = is_image.long()


def collate(samples: list[Keys], config: Any, training: Keys) -> Keys:
    is_paired = training.get("method") == "dpo"
    lengths = torch.tensor([sample["length"] for sample in samples] * (2 if is_paired else 1))
    width = training["seq_len"] if training.get("packing") == "max_length" else int(lengths.max())
    mask = torch.arange(width) < lengths[:, None]
    tokens = torch.randint(10, min(config.get_text_config().vocab_size, 30_000), mask.shape)
    batch = {"input_ids": tokens, "attention_mask": mask.long()}
    if is_paired:
        return batch | {"completion_mask": mask.long()}
    batch["labels"] = tokens.masked_fill(~mask, -100)
    if training.get("images"):
        with_images(batch, config, training)
    return batch


def arguments_of(training: Keys) -> Keys:
    adam = "adamw_torch" if training.get("optimizer_kernel") == "foreach" else "adamw_torch_fused"
    is_mixed = training.get("autocast", True)
    liger = {
        "fused_linear_cross_entropy": training.get("fused_loss", False),
        "rms_norm": training.get("fused_norm", False),
    }
    return {
        "output_dir": tempfile.gettempdir(),
        "per_device_train_batch_size": training["micro_batch"],
        "per_device_eval_batch_size": training["micro_batch"],
        "gradient_accumulation_steps": training.get("grad_accum", 1),
        "bf16": is_mixed and training.get("precision", "bf16") == "bf16",
        "fp16": is_mixed and training.get("precision") == "fp16",
        "optim": OPTIMIZERS.get(training.get("optimizer", "adam"), adam),
        "gradient_checkpointing": training.get("recompute") == "full",
        "gradient_checkpointing_kwargs": {"use_reentrant": training.get("reentrant", False)},
        "label_smoothing_factor": 0.1 if training.get("label_smoothing") else 0,
        "use_liger_kernel": any(liger.values()),
        "liger_kernel_config": liger,
        "torch_compile": training.get("compile", False),
        "learning_rate": 1e-6,
        "max_steps": 1000,
        "train_sampling_strategy": "sequential",
        "remove_unused_columns": False,
        "save_strategy": "no",
        "report_to": "none",
        "disable_tqdm": True,
        "use_cpu": DEVICE == "cpu",
    }


class PreferenceTrainer(trl.DPOTrainer):
    def _prepare_dataset(self, dataset: Any, *_: Any) -> Any:
        """The collator makes the tokens."""
        return dataset


def trainer_of(job: Keys, with_trl: bool) -> Any:
    """`with_trl` takes SFTTrainer for a job that the plain Trainer could run too."""
    training = job["training"]
    # PyTorch's own copy of FlashAttention 2 is what scaled_dot_product_attention falls back on.
    torch.backends.cuda.enable_cudnn_sdp(training["attention"] != "flash2")
    model = base_model(job["model"], training)
    config = model.config
    if "lora" in training:
        model = with_adapters(model, training)
    samples = VARYING_BATCHES * training["micro_batch"] * training.get("grad_accum", 1)
    lengths = pyarrow.table({"length": lengths_of(training, samples)})
    words = tokenizers.Tokenizer(tokenizers.models.WordLevel({"<pad>": 0}, "<pad>"))
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=words, pad_token="<pad>")
    common = {
        "model": model,
        "train_dataset": datasets.Dataset(lengths, fingerprint="lengths"),
        "data_collator": lambda samples: collate(samples, config, training),
        "processing_class": tokenizer,
    }
    arguments = arguments_of(training)
    if training.get("method") == "dpo":
        reference = None if "lora" in training else base_model(job["model"], training)
        return PreferenceTrainer(ref_model=reference, args=trl.DPOConfig(**arguments), **common)
    if training.get("method") == "distill":
        teacher = base_model(job["models"]["teacher"]["model"], training)
        args = gkd.GKDConfig(lmbda=0, loss_type="nll", **arguments)
        return gkd.GKDTrainer(teacher_model=teacher, args=args, **common)
    is_chunked = training.get("loss_chunks", 1) > 1 and not training.get("fused_loss")
    if not is_chunked and not with_trl:
        return transformers.Trainer(args=transformers.TrainingArguments(**arguments), **common)
    args = trl.SFTConfig(
        loss_type="chunked_nll" if is_chunked else "nll",
        activation_offloading="activations" in training.get("offload", []),
        dataset_kwargs={"skip_prepare_dataset": True},
        **arguments,
    )
    return trl.SFTTrainer(args=args, **common)
