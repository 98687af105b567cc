"""As fine_tuning.py, for DoRA, frozen layers, other heads and quantization-aware training. Needs torchao.

python tests/oracle/tuners.py > tests/oracle/tuners.jsonl
"""

import json
from typing import Any

import fine_tuning as plain
import peft
import torch
import torch.nn.functional as F
import torchao
import transformers
from fine_tuning import CHECKPOINT, EVERY, PLAIN, PURE, Keys
from torchao.quantization import quantize_
from torchao.quantization.qat import QATConfig
from torchao.quantization.qat import fake_quantize_config as configs

QUANTIZERS: Keys = {
    "int8": configs.IntxFakeQuantizeConfig(torch.int8, "per_token", is_symmetric=False),
    "int4": configs.IntxFakeQuantizeConfig(torch.int4, group_size=32),
    "int4_range": configs.Int4WeightFakeQuantizeConfig(group_size=128, activation_dtype=torch.bfloat16),
}
DORA: Keys = {"rank": 16, "targets": EVERY, "dora": True}
LAST_TWO: Keys = {"trained_layers": 2, "frozen": ["embedding", "head"]}


def rounded(weights: str) -> Keys:
    return {"fake_quant": {"weights": weights, "inputs": "int8"}}


CASES: dict[str, list[Keys]] = {
    "llama, DoRA": [{"lora": DORA}],
    "llama, DoRA behind dropout": [{"lora": DORA | {"dropout": True}}],
    "mistral, DoRA on short rows with checkpoints": [{"lora": DORA, "seq_len": 256}, CHECKPOINT],
    "llama, DoRA in 16 bits": [{"lora": DORA}, PLAIN],
    "llama, the last two layers": [LAST_TWO],
    "llama, the last two layers with checkpoints": [LAST_TWO, PURE, CHECKPOINT],
    "llama, a classifier": [{"method": "classify"}, PURE],
    "llama, embeddings of three rows": [{"method": "embed", "sequences_per_sample": 3}, PURE],
    "llama, a reranker": [{"method": "rerank", "seq_len": 256}, PURE],
    "llama, rounded to int4": [rounded("int4"), PLAIN],
    "llama, rounded to int4 by range": [rounded("int4_range"), PURE],
    "mistral, rounded with checkpoints": [rounded("int4_range"), PURE, CHECKPOINT],
}


def build(config: Keys, training: Keys, build_plain: Any = plain.build) -> Any:
    model = build_plain(
        config,
        {key: value for key, value in training.items() if key != "lora"}
        | (PURE if "lora" in training else {}),
    )
    if lora := training.get("lora"):
        adapters = peft.LoraConfig(
            r=lora["rank"],
            target_modules="all-linear",
            use_dora=True,
            lora_dropout=0.1 * lora.get("dropout", 0),
        )
        with torch.device("meta"):
            model = peft.get_peft_model(
                model, adapters, autocast_adapter_dtype=training.get("master_weights", True)
            )
        model = model if training.get("master_weights", True) else model.bfloat16()
    if count := training.get("trained_layers"):
        trained = set(model.model.layers[-count:].parameters())
        for weight in set(model.parameters()) - trained:
            weight.requires_grad_(False).data = weight.data.bfloat16()
    if training.get("task") == "classify":
        model.lm_head = torch.nn.Linear(config["hidden_size"], 1, device="meta", dtype=model.dtype)
    if training.get("task") == "embed":
        model.lm_head.requires_grad_(False)  # it gets no gradient, and so no state
    if chosen := training.get("fake_quant"):
        weights, inputs = QUANTIZERS[chosen["weights"]], QUANTIZERS[chosen["inputs"]]
        quantize_(model, QATConfig(activation_config=inputs, weight_config=weights))
    return model.train()


def loss_of(
    model: Any, other: Any, tokens: Any, training: Keys, outputs: list[Any], loss_plain: Any = plain.loss_of
) -> Any:
    if "task" not in training:
        return loss_plain(model, other, tokens, training, outputs)
    with torch.autocast("cpu"):
        hidden = model.model(input_ids=tokens).last_hidden_state
        if training["task"] == "rerank":
            return F.linear(hidden, model.lm_head.weight[[1, 2]]).mean()
        return (model.lm_head(hidden) if training["task"] == "classify" else hidden)[:, -1].mean()


if __name__ == "__main__":
    plain.pretend_gpu()
    peft.tuners.lora.torchao.is_torchao_available = lambda: False  # PEFT 0.18 imports what torchao has moved
    plain.CASES, plain.build, plain.loss_of = CASES, build, loss_of
    versions = ", ".join(
        f"{each.__name__} {each.__version__}" for each in (torch, transformers, peft, torchao)
    )
    for name in CASES:
        job = plain.job_of(name)
        step = {"task" if key == "method" else key: value for key, value in job["training"].items()}
        step["micro_batch"] *= step.get("sequences_per_sample", 1)
        peak = plain.peak_of(job["model"], step, plain.Tracker())
        print(json.dumps({"name": name, "peak_bytes": peak, "job": job, "versions": versions}), flush=True)
