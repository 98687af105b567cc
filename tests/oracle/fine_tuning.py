"""Takes the allocated peak of fine-tuning steps from PyTorch's memory tracker.

The real modules of Transformers and PEFT run on fake tensors, so neither a GPU nor any memory is needed.
Each case is a rankcast job, from which the step is built. tests/sim/fine_tuning_test.cpp holds the simulator
against the result. To renew it, with torch, transformers, peft and accelerate installed:

    python tests/oracle/fine_tuning.py > tests/oracle/fine_tuning.jsonl
"""

import json
import math
from collections.abc import Callable
from typing import Any

import peft
import torch
import torch.nn.functional as F
import transformers
from accelerate.utils import convert_outputs_to_fp32
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributed._tools.mem_tracker import MemTracker
from torch.utils.checkpoint import checkpoint
from transformers.trainer_pt_utils import LabelSmoother

Keys = dict[str, Any]
Forward = Callable[..., Any]


def shape(family: str, layers: int, hidden: int, width: int, heads: tuple[int, int], vocab: int) -> Keys:
    return {
        "model_type": family,
        "num_hidden_layers": layers,
        "hidden_size": hidden,
        "intermediate_size": width,
        "num_attention_heads": heads[0],
        "num_key_value_heads": heads[1],
        "vocab_size": vocab,
    }


# Real widths, at a depth that is quick to run.
MODELS: dict[str, Keys] = {
    "llama": shape("llama", 4, 2048, 5632, (32, 4), 32000),
    "mistral": shape("mistral", 3, 4096, 14336, (32, 8), 32000) | {"sliding_window": None},
    "qwen2": shape("qwen2", 4, 1536, 8960, (12, 2), 151936) | {"tie_word_embeddings": True},
    "qwen3": shape("qwen3", 3, 4096, 12288, (32, 8), 151936) | {"head_dim": 128},
    "gemma2": shape("gemma2", 4, 2304, 9216, (8, 4), 256000) | {"head_dim": 256},
    "gemma3": shape("gemma3_text", 6, 2560, 10240, (8, 4), 32000) | {"head_dim": 256, "sliding_window": 1024},
    "windowed mistral": shape("mistral", 3, 4096, 14336, (32, 8), 32000) | {"sliding_window": 4096},
    "olmo2": shape("olmo2", 3, 4096, 11008, (32, 32), 32000),
    "qwen3-moe": shape("qwen3_moe", 2, 2048, 6144, (32, 4), 32000)
    | {"head_dim": 128, "num_experts": 128, "num_experts_per_tok": 8, "moe_intermediate_size": 768},
    "mixtral": shape("mixtral", 2, 4096, 14336, (32, 8), 32000)
    | {"num_local_experts": 8, "num_experts_per_tok": 2},
    "gpt-oss": shape("gpt_oss", 2, 2880, 2880, (64, 8), 32000)
    | {"head_dim": 64, "num_local_experts": 32, "num_experts_per_tok": 4, "sliding_window": 128},
    "gpt2": {"model_type": "gpt2", "n_layer": 6, "n_embd": 1600, "n_head": 25, "vocab_size": 50257},
}

DEFAULTS: Keys = {
    "framework": "transformers",
    "seq_len": 2048,
    "micro_batch": 2,
    "precision": "bf16",
    "autocast": True,
    "attention": "flash2",
    "recompute": "none",
    "optimizer_kernel": "fused",
}
ATTENTION, EVERY = ["q", "k", "v", "o"], ["q", "k", "v", "o", "gate", "up", "down"]
PURE: Keys = {"master_weights": False}
PLAIN: Keys = {"master_weights": False, "autocast": False}
REENTRANT: Keys = {"recompute": "full", "reentrant": True}
CHECKPOINT: Keys = {"recompute": "full", "reentrant": False}
LONG: Keys = {"seq_len": 8192, "loss_chunks": 64}  # the peak lies in a layer, not in the loss
SDPA: Keys = {"attention": "sdpa"}
EAGER: Keys = {"attention": "unfused"}
GROUPED: Keys = {"framework": "transformers-5"}
DPO: Keys = {"method": "dpo", "framework": "transformers-5"}


def lora(targets: list[str], **keys: Any) -> Keys:
    return {"lora": {"rank": 16, "targets": targets, **keys}}


CASES: dict[str, list[Keys]] = {
    "llama, fp32 weights under autocast": [],
    "llama, bf16 weights under autocast": [PURE],
    "llama, plain bf16": [PLAIN],
    "llama, fp32": [{"precision": "fp32", "autocast": False}],
    "llama, eager attention": [PURE, {"attention": "unfused"}],
    "llama, eager attention, checkpoints": [PLAIN, CHECKPOINT, {"attention": "unfused"}],
    "llama, accumulation": [{"grad_accum": 2}],
    "llama, label smoothing": [PURE, {"label_smoothing": True}],
    "llama, loss in bf16": [PLAIN, {"loss_dtype": "bf16"}],
    "llama, LoRA": [lora(["q", "v"])],
    "llama, LoRA everywhere": [lora(EVERY)],
    "llama, LoRA with dropout": [lora(EVERY, dropout=True)],
    "llama, LoRA with dropout, no autocast": [lora(EVERY, dropout=True), {"autocast": False}],
    "llama, bf16 adapters with dropout": [lora(EVERY, dropout=True), PLAIN],
    "llama, LoRA on the head": [lora([*ATTENTION, "head"], dropout=True)],
    "llama, upcast": [lora(ATTENTION, upcast=True)],
    "llama, upcast, no autocast": [lora(ATTENTION, upcast=True), {"autocast": False}],
    "mistral, foreach": [PURE, CHECKPOINT, {"optimizer_kernel": "foreach"}],
    "mistral, foreach on fp32 weights": [CHECKPOINT, {"optimizer_kernel": "foreach"}],
    "mistral, step in backward": [PLAIN, CHECKPOINT, {"optimizer_in_backward": True, "seq_len": 512}],
    "mistral, long, checkpoints": [PURE, CHECKPOINT, LONG],
    "mistral, long, reentrant checkpoints": [PURE, REENTRANT, LONG],
    "mistral, long, LoRA": [lora(EVERY, dropout=True), CHECKPOINT, LONG],
    "mistral, long, LoRA, reentrant": [lora(ATTENTION, dropout=True), REENTRANT, LONG, {"autocast": False}],
    "mistral, long, tiled MLP": [PURE, REENTRANT, LONG, {"mlp_chunks": 4}],
    "qwen2, checkpoints": [CHECKPOINT],
    "qwen2, chunked loss": [PURE, CHECKPOINT, {"loss_chunks": 16}],
    "qwen2, LoRA, chunked loss": [lora(EVERY), CHECKPOINT, {"loss_chunks": 16}],
    "qwen2, LoRA, saved tables": [lora(ATTENTION, modules_to_save=["embedding", "head"]), CHECKPOINT],
    "qwen3, bf16 weights": [PURE, {"micro_batch": 1}],
    "qwen3, chunked loss, accumulation": [PURE, CHECKPOINT, {"loss_chunks": 16, "grad_accum": 2}],
    "qwen3, LoRA, saved head and norms": [lora(EVERY, modules_to_save=["head", "norms"]), {"micro_batch": 1}],
    "gemma2, bf16 weights": [PURE, {"micro_batch": 1}],
    "gemma2, LoRA, eager attention": [lora(EVERY), {"attention": "unfused", "micro_batch": 1}],
    "gpt2, plain bf16": [PLAIN, {"seq_len": 1024, "micro_batch": 8}],
    "gpt2, fp32 weights under autocast": [{"seq_len": 1024, "micro_batch": 8}],
    "gpt2, bf16 weights under autocast": [PURE, {"seq_len": 1024, "micro_batch": 8}],
    "gpt2, eager attention": [PLAIN, {"seq_len": 1024, "micro_batch": 8, "attention": "unfused"}],
    "gemma3, sdpa": [PURE, SDPA, {"seq_len": 8192}],
    "windowed mistral, sdpa, LoRA": [lora(EVERY), SDPA, {"seq_len": 8192, "micro_batch": 1}],
    "windowed mistral, sdpa, checkpoints": [PURE, SDPA, CHECKPOINT, LONG, {"seq_len": 32768}],
    "olmo2, bf16 weights": [PURE, {"micro_batch": 8}],
    "olmo2, LoRA": [lora(ATTENTION), {"micro_batch": 8}],
    "qwen3-moe, bf16 weights": [PURE, GROUPED, {"micro_batch": 8}],
    "qwen3-moe, fp32 weights under autocast": [GROUPED, {"micro_batch": 16}],
    "qwen3-moe, long, checkpoints": [PURE, GROUPED, CHECKPOINT, LONG, {"micro_batch": 8}],
    "qwen3-moe, LoRA everywhere": [lora(EVERY), GROUPED, {"seq_len": 256}],
    "mixtral, LoRA everywhere, checkpoints": [lora(EVERY), GROUPED, CHECKPOINT, {"seq_len": 256}],
    "qwen3-moe, long, LoRA everywhere": [lora(EVERY), GROUPED, CHECKPOINT, LONG],
    "mixtral, long, LoRA": [lora(ATTENTION), GROUPED, CHECKPOINT, LONG],
    "gpt-oss, LoRA": [lora(ATTENTION), GROUPED, EAGER, {"seq_len": 512, "micro_batch": 16}],
    "gpt-oss, plain bf16": [PLAIN, GROUPED, EAGER, {"seq_len": 4096}],
    "gpt-oss, fp32 weights under autocast": [GROUPED, EAGER, {"seq_len": 4096}],
    "gpt-oss, long, LoRA": [lora(ATTENTION), GROUPED, EAGER, CHECKPOINT, LONG, {"micro_batch": 1}],
    "llama, DPO": [PURE, CHECKPOINT, DPO],
    "qwen2, DPO with LoRA": [lora(EVERY), CHECKPOINT, DPO, {"seq_len": 1024}],
    "qwen2, DPO, plain bf16": [PLAIN, CHECKPOINT, DPO, {"seq_len": 1024}],
    "qwen3, fp32 embeddings": [PURE, SDPA, {"fp32_embeddings": True, "micro_batch": 1}],
    "qwen2, fp32 embeddings, foreach": [
        PURE,
        REENTRANT,
        {"fp32_embeddings": True, "optimizer_kernel": "foreach", "seq_len": 128},
    ],
    "mistral, long, fp32 embeddings": [PURE, REENTRANT, LONG, {"fp32_embeddings": True}],
    "qwen2, distillation": [PURE, CHECKPOINT, {"method": "distill", "seq_len": 1024}],
    "qwen2, distillation, plain bf16": [PLAIN, CHECKPOINT, {"method": "distill", "seq_len": 1024}],
}


def flash_attention(
    module: Any, query: Any, key: Any, value: Any, mask: Any, **options: Any
) -> tuple[Any, None]:
    """The kernel that scaled_dot_product_attention would pick on a GPU."""
    if torch.is_autocast_enabled("cpu"):
        query, key, value = (each.to(torch.bfloat16) for each in (query, key, value))
    result = torch.ops.aten._scaled_dot_product_flash_attention(query, key, value, is_causal=True)[0]
    return result.transpose(1, 2).contiguous(), None


def sdpa(query: Any, key: Any, value: Any, attn_mask: Any, is_causal: bool, **_: Any) -> Any:
    """With a mask a GPU takes the memory-efficient kernel, and hands it numbers in place of booleans."""
    query, key, value = (each.to(torch.bfloat16) for each in (query, key, value))
    if attn_mask is None:
        return torch.ops.aten._scaled_dot_product_flash_attention(query, key, value, is_causal=is_causal)[0]
    bias = torch.where(attn_mask, query.new_zeros(()), -math.inf).expand(-1, query.shape[1], -1, -1)
    return torch.ops.aten._scaled_dot_product_efficient_attention(query, key, value, bias, True)[0]


class Softmax(torch.autograd.Function):
    """On a GPU its backward first multiplies the gradient by the result."""

    @staticmethod
    def forward(ctx: Any, x: Any) -> Any:
        ctx.save_for_backward(result := x.softmax(-1))
        return result

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> Any:
        (result,) = ctx.saved_tensors
        return torch._softmax_backward_data(gradients[0] * result, result, -1, result.dtype)


class TiledMlp(torch.autograd.Function):
    """As DeepSpeed's TiledMLP: it keeps only its input, and runs each tile again for that tile's backward."""

    @staticmethod
    def forward(ctx: Any, mlp: Callable[[Any], Any], x: Any, tiles: int) -> Any:
        ctx.mlp, ctx.tiles = mlp, tiles
        ctx.save_for_backward(x)
        return torch.cat([mlp(tile) for tile in x.chunk(tiles, dim=1)], dim=1)

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> tuple[None, Any, None]:
        x = ctx.saved_tensors[0].detach()
        result = torch.zeros_like(x)
        rows = (each.flatten(0, 1).chunk(ctx.tiles) for each in (x, gradients[0], result))
        for tile, incoming, outgoing in zip(*rows, strict=True):
            tile.requires_grad_().grad = outgoing
            with torch.enable_grad():
                ctx.mlp(tile).backward(incoming)
        return None, result, None


def with_adapters(model: Any, training: Keys) -> Any:
    keys = training["lora"]
    if keys.get("upcast"):
        peft.prepare_model_for_kbit_training(model)
    saved = {"embedding": ["embed_tokens"], "head": ["lm_head"], "norms": ["layernorm", "norm"]}
    stacked = [name for name, weight in model.named_parameters() if weight.dim() == 3]
    config = peft.LoraConfig(
        r=keys["rank"],
        target_modules=["lm_head" if target == "head" else f"{target}_proj" for target in keys["targets"]],
        target_parameters=stacked
        if "down" in keys["targets"]
        else None,  # what PEFT 0.19 makes of those targets
        lora_dropout=0.05 if keys.get("dropout") else 0,
        modules_to_save=[name for part in keys.get("modules_to_save", []) for name in saved[part]],
    )
    model = peft.get_peft_model(model, config)
    return model if training.get("master_weights", True) else model.bfloat16()


def build(config: Keys, training: Keys) -> Any:
    """The model, still without storage."""
    is_half = training["precision"] == "bf16" and (
        "lora" in training or not training.get("master_weights", True)
    )
    with torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(
            transformers.AutoConfig.for_model(**config, use_cache=False),
            attn_implementation={"unfused": "eager", "sdpa": "sdpa"}.get(training["attention"], "oracle"),
            dtype=torch.bfloat16 if is_half else torch.float32,
        )
        if training.get("fp32_embeddings"):  # as Axolotl's _convert_embedding_modules_dtype
            for name, module in model.named_modules():
                if name.endswith(("norm", ".gate", "embed_tokens", "lm_head")):
                    module.float()
        if training["recompute"] == "full":
            model.gradient_checkpointing_enable({"use_reentrant": training["reentrant"]})
        if "lora" in training:
            model = with_adapters(model, training)
    return model.train()


def make_fake(model: Any) -> None:
    """Tied weights stay one tensor."""
    moved: dict[Any, Any] = {}
    for module in model.modules():
        for table in (module._parameters, module._buffers):
            for name, old in table.items():
                if old is not None and old not in moved:
                    new = torch.empty(old.shape, dtype=old.dtype)
                    moved[old] = (
                        torch.nn.Parameter(new, old.requires_grad) if table is module._parameters else new
                    )
                table[name] = moved.get(old)


def chunked_loss(model: Any, tokens: Any, chunks: int) -> Any:
    """As TRL's chunked_nll: each chunk widens the head, is checkpointed, and also yields an entropy."""

    def of_chunk(hidden: Any, weight: Any, labels: Any) -> tuple[Any, Any]:
        logits = hidden.float() @ weight.float().t()
        logarithms = F.log_softmax(logits, dim=-1)
        return F.nll_loss(logarithms, labels, reduction="sum"), -(logarithms.exp() * logarithms).sum()

    last = model.get_decoder()(input_ids=tokens).last_hidden_state
    hidden = last.flatten(0, 1).clone()  # it sorts the rows that have a label to the front
    rows, weight = tokens.numel() // chunks, model.get_output_embeddings().weight
    return sum(
        checkpoint(
            of_chunk, hidden[at : at + rows], weight, tokens.flatten()[at : at + rows], use_reentrant=False
        )[0]
        for at in range(0, tokens.numel(), rows)
    )


class Gather(torch.autograd.Function):
    """Under a tracker, gather's own backward stops working in place, and makes one tensor too many."""

    @staticmethod
    def forward(ctx: Any, logits: Any, labels: Any) -> Any:
        ctx.save_for_backward(logits, labels)
        return logits.gather(-1, labels[..., None])[..., 0]

    @staticmethod
    def backward(ctx: Any, *gradients: Any) -> tuple[Any, None]:
        logits, labels = ctx.saved_tensors
        return logits.new_zeros(logits.shape).scatter_add_(
            -1, labels[..., None], gradients[0][..., None]
        ), None


def log_probabilities(logits: Any, labels: Any) -> Any:
    """As TRL's selective_log_softmax, which takes one sequence at a time."""
    if logits.dtype == torch.float32:
        return Gather.apply(logits, labels) - torch.stack([row.logsumexp(-1) for row in logits])
    rows = zip(logits, labels, strict=True)
    return torch.stack([Gather.apply(F.log_softmax(row, dim=-1), own) for row, own in rows])


def preference_loss(policy: Forward, reference: Forward, tokens: Any) -> Any:
    """As TRL's DPOTrainer, whose first half of a batch is the chosen one. It also logs an entropy."""
    logits = policy(input_ids=tokens).logits[:, :-1]
    own = log_probabilities(logits, tokens[:, 1:]).sum(1)
    with torch.no_grad():
        other_logits = reference(input_ids=tokens).logits[:, :-1]
    chosen, rejected = (own - log_probabilities(other_logits, tokens[:, 1:]).sum(1)).chunk(2)
    for rows in logits.detach().reshape(-1, logits.shape[-1]).split(128):
        logarithms = F.log_softmax(rows, dim=-1)
        (logarithms.exp() * logarithms).sum(-1)
    return -F.logsigmoid(0.1 * (chosen - rejected)).mean()


def distillation_loss(student: Forward, teacher: Forward, tokens: Any) -> Any:
    """As the Jensen-Shannon divergence of TRL's GKDTrainer, with a label at every position."""
    outputs = [student(input_ids=tokens).logits]
    with torch.no_grad():
        outputs.append(teacher(input_ids=tokens).logits)
    tempered = [logits[:, :-1] / 1.0 for logits in outputs]
    sides = [F.log_softmax(logits, dim=-1) for logits in tempered]
    mixture = torch.logsumexp(torch.stack([side + math.log(0.5) for side in sides]), dim=0)
    of_teacher, of_student = (
        F.kl_div(mixture, side, reduction="none", log_target=True) for side in sides[::-1]
    )
    divergence = 0.5 * of_teacher + 0.5 * of_student
    positions = torch.arange(divergence.shape[1])
    return divergence[:, positions].mean()  # the rows that a mask picks


def wrapped(model: Any, training: Keys) -> Forward:
    """Accelerate's forward."""
    forward: Forward = (
        convert_outputs_to_fp32(torch.autocast("cpu")(model)) if training["autocast"] else model
    )
    return forward


def loss_of(model: Any, other: Any, tokens: Any, training: Keys, outputs: list[Any]) -> Any:
    """As the Trainer's compute_loss. `other` is a reference or a teacher."""
    forward = wrapped(model, training)
    if method := training.get("method"):
        frozen = wrapped(other, training) if other else model.disable_adapter()(forward)
        return (preference_loss if method == "dpo" else distillation_loss)(forward, frozen, tokens)
    if "loss_chunks" in training:
        with torch.autocast("cpu", enabled=training["autocast"]):
            return chunked_loss(model, tokens, training["loss_chunks"])
    if training.get("label_smoothing"):
        return LabelSmoother()(forward(input_ids=tokens), tokens, shift_labels=True)
    if "loss_dtype" in training:
        return F.cross_entropy(forward(input_ids=tokens).logits.flatten(0, 1), tokens.flatten())
    result = forward(input_ids=tokens, labels=tokens)
    if training.get("lora", {}).get("upcast") and not training["autocast"]:
        outputs.append(result)  # a loop of one's own holds them through the backward
    return result.loss


def optimizers_of(model: Any, training: Keys) -> list[torch.optim.Optimizer]:
    """With their state, as from the second step on."""
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    groups = [[weight] for weight in trained] if training.get("optimizer_in_backward") else [trained]
    kernel: Keys = {training["optimizer_kernel"]: True}
    optimizers: list[torch.optim.Optimizer] = [torch.optim.AdamW(group, **kernel) for group in groups]
    for weight in trained:
        weight.grad = torch.empty_like(weight)
    for optimizer in optimizers:
        step(optimizer)
    return optimizers


def step(optimizer: torch.optim.Optimizer) -> None:
    optimizer.step()
    optimizer.zero_grad()


class Tracker(MemTracker):
    """Without the hooks that sort memory by module, which refuse frozen weights and a second forward."""

    def __enter__(self) -> "Tracker":
        super().__enter__()
        self._mod_tracker.__exit__()
        return self


def peak_of(config: Keys, training: Keys, tracker: Any) -> int:
    model = build(config, training)
    others = [build(config, training).eval()] if "method" in training and "lora" not in training else []
    with FakeTensorMode(allow_non_fake_inputs=True):
        for each_model in (model, *others):
            make_fake(each_model)
        optimizers = optimizers_of(model, training)
        if training.get("optimizer_in_backward"):
            for each in optimizers:
                each.param_groups[0]["params"][0].register_post_accumulate_grad_hook(
                    lambda _, own=each: step(own)
                )
        if tiles := training.get("mlp_chunks"):
            for layer in model.get_decoder().layers:
                layer.mlp.forward = lambda x, whole=layer.mlp.forward: TiledMlp.apply(whole, x, tiles)
        rows = training["micro_batch"] * (2 if training.get("method") == "dpo" else 1)
        tokens = torch.zeros(rows, training["seq_len"], dtype=torch.int64)
        tracker.track_external(model, *others, *optimizers, tokens)
        outputs: list[Any] = []
        with tracker:
            for _ in range(training.get("grad_accum", 1)):
                loss_of(model, others[0] if others else None, tokens, training, outputs).backward()
                outputs.clear()
            for optimizer in optimizers:
                step(optimizer)
    return int(tracker.get_tracker_snapshot("peak")[tokens.device]["Total"])


def job_of(name: str) -> Keys:
    training = DEFAULTS | {key: value for keys in CASES[name] for key, value in keys.items()}
    return {
        "model": MODELS[name.split(",")[0]],
        "cluster": {"gpu": "a100-sxm-80gb", "gpus": 1},
        "training": training,
    }


def pretend_gpu() -> None:
    """Where CUDA allocates other tensors: attention, dropout's mask, and what autocast runs in fp32."""

    def in_fp32(function: Callable[..., Any]) -> Callable[..., Any]:
        def widened(x: Any) -> Any:
            return x.float() if torch.is_tensor(x) and torch.is_autocast_enabled("cpu") else x

        def call(*arguments: Any, **options: Any) -> Any:
            is_narrow = options.get("dtype") == torch.bfloat16  # autocast respects a stated type
            return function(*(arguments if is_narrow else map(widened, arguments)), **options)

        return call

    def dropout(x: Any, p: float = 0.5, training: bool = True, inplace: bool = False) -> Any:
        return torch.native_dropout(x, p, True)[0] if training and p > 0 else x

    def grouped_mm(rows: Any, weights: Any, offs: Any) -> Any:
        """A fake tensor knows the grouped kernel only in bf16."""
        with torch.autocast("cpu", enabled=False):
            return (rows.view(len(offs), -1, rows.shape[1]) @ weights).flatten(0, 1)

    transformers.AttentionInterface.register("oracle", flash_attention)
    setattr(F, "scaled_dot_product_attention", sdpa)  # noqa: B010
    setattr(F, "grouped_mm", grouped_mm)  # noqa: B010
    # A fake tensor counts as being traced, which would rule out attention without a mask.
    setattr(transformers.masking_utils, "is_tracing", lambda *_: False)  # noqa: B010
    setattr(transformers.masking_utils, "find_packed_sequence_indices", lambda _: None)  # noqa: B010
    setattr(F, "dropout", dropout)  # noqa: B010
    setattr(F, "softmax", lambda x, dim, dtype=None: Softmax.apply(x.to(dtype or x.dtype)))  # noqa: B010
    for module, name in ((F, "layer_norm"), (F, "softmax"), (F, "log_softmax"), (torch, "pow")):
        setattr(module, name, in_fp32(getattr(module, name)))


if __name__ == "__main__":
    pretend_gpu()
    versions = ", ".join(f"{each.__name__} {each.__version__}" for each in (torch, transformers, peft))
    for name in CASES:
        job = job_of(name)
        peak = peak_of(job["model"], job["training"], Tracker())
        print(json.dumps({"name": name, "peak_bytes": peak, "job": job, "versions": versions}), flush=True)
