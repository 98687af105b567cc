"""Counts the FLOPs and the saved activations of a small GPT and a small Llama with PyTorch on CPU.

tests/sim/oracle_test.cpp holds the simulator against the result. To renew it, with torch and transformers
installed:

    python tests/oracle/pytorch.py > tests/oracle/pytorch.json
"""

import json
from typing import Any

import torch
import transformers
from torch.utils.flop_counter import FlopCounterMode

BATCH, LENGTH, HIDDEN, HEADS, VOCAB = 2, 128, 256, 4, 1024

# Each model as transformers configures it, and as a job states it.
MODELS: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    # GPT-2's own gelu_new is a chain of elementwise ops; this is the same function as one kernel.
    "gpt2": (
        {"activation_function": "gelu_pytorch_tanh", "n_positions": LENGTH, "attn_pdrop": 0, "embd_pdrop": 0,
         "resid_pdrop": 0},
        {"mlp": "gelu", "norm": "layernorm", "position": "learned", "bias": True, "tied_embeddings": True},
    ),
    "llama": (
        {"num_key_value_heads": 2, "intermediate_size": 704},
        {"mlp": "swiglu", "norm": "rmsnorm", "position": "rope", "bias": False, "tied_embeddings": False,
         "kv_heads": 2, "ffn_hidden": 704},
    ),
}  # fmt: skip


def measure(family: str, layers: int, attention: str) -> dict[str, Any]:
    """One forward and backward in bf16."""
    config = transformers.AutoConfig.for_model(
        family,
        num_hidden_layers=layers,
        hidden_size=HIDDEN,
        num_attention_heads=HEADS,
        vocab_size=VOCAB,
        bos_token_id=0,
        eos_token_id=0,
        use_cache=False,
        **MODELS[family][0],
    )
    model = transformers.AutoModelForCausalLM.from_config(
        config, attn_implementation=attention, dtype=torch.bfloat16
    )
    weights = {weight.untyped_storage().data_ptr() for weight in model.parameters()}
    saved: dict[int, int] = {}  # the bytes of each storage: views count once

    def note(tensor: torch.Tensor) -> torch.Tensor:
        storage = tensor.untyped_storage()
        if storage.data_ptr() not in weights:
            saved[storage.data_ptr()] = storage.nbytes()
        return tensor

    tokens = torch.zeros(BATCH, LENGTH, dtype=torch.int64)
    with FlopCounterMode(display=False) as counter:
        with torch.autograd.graph.saved_tensors_hooks(note, lambda tensor: tensor):
            loss = model.train()(input_ids=tokens, labels=tokens).loss
        loss.backward()
    return {
        "parameters": model.num_parameters(),
        # The counter does not know the fused attention of the CPU.
        "flops": counter.get_total_flops() if attention == "eager" else None,
        "saved_bytes": sum(saved.values()),
    }


def case(family: str, attention: str) -> dict[str, Any]:
    """Two depths, whose difference is what a layer costs."""
    return {
        "name": f"{family} with {attention} attention",
        "model": {"hidden": HIDDEN, "heads": HEADS, "vocab": VOCAB, **MODELS[family][1]},
        "training": {"seq_len": LENGTH, "micro_batch": BATCH, "attention": attention},
        "depths": [{"layers": layers, **measure(family, layers, attention)} for layers in (2, 4)],
    }


if __name__ == "__main__":
    versions = {"torch": torch.__version__, "transformers": transformers.__version__}
    cases = [case(family, attention) for family in MODELS for attention in ("eager", "sdpa")]
    print(json.dumps({"versions": versions, "cases": cases}, indent=2))
