"""Captured modules against PyTorch's own counts of FLOPs, memory and collectives, and against presets."""

import collections
import functools
import json
from unittest import mock

import pytest

import rankcast

torch = pytest.importorskip("torch")

from torch import nn
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.distributed._tools.mem_tracker import MemTracker
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.tensor import Replicate, Shard, distribute_tensor
from torch.distributed.tensor.debug import CommDebugMode
from torch.nn import functional
from torch.testing._internal.distributed.fake_pg import FakeStore
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode

from rankcast.torch import Cost, capture

CUBLAS_WORKSPACES = 2 * 32 * 2**20  # of an H100's forward and backward threads, which a CPU does not have


class Classifier(nn.Module):
    def __init__(self, *layers):
        super().__init__()
        self.body = nn.Sequential(*layers)

    def forward(self, x, labels):
        return functional.cross_entropy(self.body(x), labels)


def labelled(*shape):
    return {"x": torch.zeros(shape), "labels": torch.zeros(shape[0], dtype=torch.long)}


def mlp():
    layers = nn.Linear(192, 768), nn.GELU(), nn.Linear(768, 320), nn.ReLU(), nn.Linear(320, 10)
    return Classifier(*layers), labelled(4096, 192)


class Residual(nn.Module):
    def __init__(self, before, after, stride):
        super().__init__()
        self.main = nn.Sequential(
            nn.Conv2d(before, after, 3, stride, 1, bias=False),
            nn.BatchNorm2d(after),
            nn.ReLU(inplace=True),
            nn.Conv2d(after, after, 3, 1, 1, bias=False),
            nn.BatchNorm2d(after),
        )
        projection = nn.Sequential(nn.Conv2d(before, after, 1, stride, bias=False), nn.BatchNorm2d(after))
        self.skip = projection if stride > 1 else nn.Identity()

    def forward(self, x):
        y = self.main(x)
        y += self.skip(x)
        return y.relu_()


def resnet():
    stem = nn.Conv2d(3, 64, 7, 2, 3), nn.BatchNorm2d(64), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)
    head = nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(128, 10)
    return Classifier(*stem, Residual(64, 64, 1), Residual(64, 128, 2), *head), labelled(32, 3, 96, 128)


def vit():
    transformers = pytest.importorskip("transformers")
    config = transformers.ViTConfig(
        hidden_size=192,
        num_hidden_layers=2,
        num_attention_heads=3,
        intermediate_size=768,
        attn_implementation="eager",
    )
    inputs = {"pixel_values": torch.zeros(16, 3, 224, 224), "labels": torch.zeros(16, dtype=torch.long)}
    with mock.patch.object(transformers.PreTrainedModel, "init_weights"):  # which reads the fake weights
        return transformers.ViTForImageClassification(config), inputs


def llama(attention="eager", **sizes):
    transformers = pytest.importorskip("transformers")
    small = {
        "hidden_size": 256,
        "intermediate_size": 688,
        "num_attention_heads": 8,
        "num_key_value_heads": 2,
        "num_hidden_layers": 2,
        "vocab_size": 2000,
    }
    config = transformers.LlamaConfig(attn_implementation=attention, **small | sizes)
    tokens = torch.zeros(4, 384, dtype=torch.long)
    return transformers.LlamaForCausalLM(config), {"input_ids": tokens, "labels": tokens.clone()}


def loss_of(output):
    return getattr(output, "loss", output)


def estimated(program, **options):
    """Without the fitted factor on the traffic of layers, so that an op costs the same outside one."""
    plain = {"calibration": {"frameworks": {"fsdp": {"elementwise_passes": 1}}}}
    return rankcast.estimate(program.to_dict() | plain, gpu="h100", gpus=1, **options)


def repeats(program):
    """With the rounds of patterns written out."""
    ops = program.program.ops
    runs = [run for op in ops for run in (op.body * op.loop_count if op.op == "pattern" else [op])]
    return [op for op in runs if op.op == "repeat"]


def measured(build):
    """The FLOPs of a step, and the peak of two: the optimizer makes its state in the first."""
    with FakeTensorMode():
        module, inputs = build()
        with FlopCounterMode(display=False) as counter:
            loss_of(module(**inputs)).backward()
        module.zero_grad()
        optimizer = torch.optim.AdamW(module.parameters(), foreach=True)
        tracker = MemTracker()
        tracker.track_external(module, optimizer, *inputs.values())
        with tracker:
            for _ in range(2):
                loss_of(module(**inputs)).backward()
                optimizer.step()
                optimizer.zero_grad()
                tracker.reset_mod_stats()
    return counter.get_total_flops(), tracker.get_tracker_snapshot("peak")[torch.device("cpu")]["Total"]


@pytest.mark.parametrize("build", [mlp, resnet, vit, llama])
def test_flops_and_memory_are_those_of_pytorch(build):
    with torch.device("meta"):
        module, inputs = build()
    result = estimated(capture(module, inputs))
    flops, peak = measured(build)
    peak += CUBLAS_WORKSPACES
    print(f"{build.__name__}: memory {result.peak_allocated_bytes / peak - 1:+.2%}")
    assert result.model_flops == flops
    assert result.peak_allocated_bytes == pytest.approx(peak, rel=0.05)


def test_wide_tied_model_needs_no_memory_and_keeps_its_attention_causal():
    with torch.device("meta"):
        module, inputs = llama(
            "sdpa", hidden_size=8192, intermediate_size=28672, vocab_size=128256, tie_word_embeddings=True
        )
    program = capture(module.bfloat16(), inputs)
    assert estimated(program).parameters == pytest.approx(module.num_parameters(), abs=2048)
    (layers,) = repeats(program)
    assert layers.loop_count == 2
    assert [op.is_causal for op in layers.body if op.op == "attention"] == [True]


def test_experts_cost_as_many_matmuls_as_a_token_visits():
    transformers = pytest.importorskip("transformers")
    tokens = torch.zeros(2, 24, dtype=torch.long)

    def flops(top_k):
        config = transformers.MixtralConfig(
            hidden_size=64,
            intermediate_size=96,
            num_hidden_layers=1,
            num_attention_heads=8,
            vocab_size=100,
            num_experts_per_tok=top_k,
        )
        with torch.device("meta"):
            module = transformers.MixtralForCausalLM(config).bfloat16()
        return estimated(capture(module, {"input_ids": tokens, "labels": tokens.clone()})).model_flops

    assert flops(3) - flops(2) == 6 * tokens.numel() * (3 * 64 * 96)


class Block(nn.Module):
    """The norm comes first, so that the block's input has a gradient."""

    def __init__(self, **layers):
        super().__init__()
        self.norm = nn.LayerNorm(64)
        for name, (before, after) in layers.items():
            self.add_module(name, nn.Linear(before, after, bias=False))


class FeedForward(Block):
    def __init__(self):
        super().__init__(up=(64, 256), down=(256, 64))

    def forward(self, x):
        return self.down(functional.gelu(self.up(self.norm(x))))


class Attention(Block):
    def __init__(self):
        super().__init__(qkv=(64, 384), down=(128, 64))

    def forward(self, x):
        q, k, v = self.qkv(self.norm(x)).unflatten(-1, (8, 48)).transpose(1, 2).chunk(3, -1)
        return self.down(((q @ k.mT).softmax(-1) @ v).transpose(1, 2).flatten(2))


@pytest.fixture
def mesh():
    torch.distributed.init_process_group("fake", rank=0, world_size=4, store=FakeStore())
    yield init_device_mesh("cpu", (4,), mesh_dim_names=("tp",))
    torch.distributed.destroy_process_group()


@pytest.mark.parametrize("sequence_parallel", [False, True])
@pytest.mark.parametrize(("block", "column"), [(FeedForward, "up"), (Attention, "qkv")])
def test_collectives_are_those_of_dtensor(mesh, block, column, sequence_parallel):
    from torch.distributed.tensor.parallel import (
        ColwiseParallel,
        RowwiseParallel,
        SequenceParallel,
        parallelize_module,
    )

    module, x = block(), torch.zeros(2, 24, 64)
    between = Shard(1) if sequence_parallel else Replicate()
    placements = {"x": between, f"{column}.weight": Shard(0), "down.weight": Shard(1), "down": between}
    placements["norm"] = Replicate()  # as ColwiseParallel gathers its input, and keeps it for the backward
    result = rankcast.estimate(capture(module, x, mesh, placements), gpu="h100")

    styles = {
        column: ColwiseParallel(input_layouts=between, use_local_output=False),
        "down": RowwiseParallel(output_layouts=between),
    }
    parallelize_module(module, mesh, styles | ({"norm": SequenceParallel()} if sequence_parallel else {}))
    local = distribute_tensor(x, mesh, [between], src_data_rank=None).to_local().requires_grad_()
    with CommDebugMode() as log:
        module(local).sum().backward()
    theirs = {
        str(op).split(".")[1].removesuffix("_tensor").removesuffix("_into"): count
        for op, count in log.get_comm_counts().items()
    }
    ours = collections.Counter()
    for use in result.collectives:
        if use.bytes == x.nbytes:
            ours[use.op] += use.count
    assert ours == theirs


@torch.library.custom_op("tests::scan", mutates_args=())
def scan(x: torch.Tensor) -> torch.Tensor:
    return x.clone()


scan.register_fake(torch.empty_like)


class Scanner(nn.Linear):
    def forward(self, x):
        return scan(super().forward(x))


def test_op_without_a_rule_is_named_and_takes_a_cost():
    module, x = nn.Sequential(Scanner(8, 16)), torch.zeros(4, 8)
    with pytest.raises(rankcast.Error, match=r"op tests.scan in 0 has no rule.*costs="):
        capture(module, x)
    program = capture(module, x, costs={"tests.scan": lambda y: Cost(flops=10 * y.numel())})
    assert estimated(program).model_flops == 2 * (2 * 4 * 8 * 16) + 3 * (10 * 4 * 16)


class Assorted(nn.Module):
    def __init__(self):
        super().__init__()
        self.line = nn.Conv1d(6, 16, 3, padding="same")
        self.layer = nn.TransformerEncoderLayer(16, 2, 40, batch_first=True)
        self.mix = nn.Parameter(torch.zeros(16, 5))

    def forward(self, x):
        y = self.layer(self.line(x).permute(0, 2, 1))
        y = torch.stack([torch.sin(part) for part in y.unbind(1)], 1)
        return torch.einsum("...T,Tn->...n", y, self.mix).masked_fill(x[:, 0, :, None] > 0, 0).max(-1).values


class Distiller(nn.Module):
    """Its ops reach the loss only through a write into a view, or without a gradient."""

    def __init__(self):
        super().__init__()
        self.student, self.teacher, self.judge = nn.Linear(20, 7), nn.Linear(20, 9), nn.Linear(9, 9)

    def forward(self, x):
        padded = x.new_zeros(3, 6, 9)
        padded[..., :7] = self.student(x)
        with torch.no_grad():
            target = self.teacher(x)
        return functional.mse_loss(padded, target) + functional.mse_loss(padded, self.judge(padded).detach())


@pytest.mark.parametrize("build", [Assorted, Distiller])
def test_assorted_layers_have_the_flops_of_pytorch(build):
    module, x = build(), torch.zeros(3, 6, 20)
    with (
        torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH),
        FlopCounterMode(display=False) as counter,
    ):
        module(x).mean().backward()
    assert estimated(capture(module, x)).model_flops == counter.get_total_flops()


def test_frozen_module_predicts_and_a_saved_program_means_the_same(tmp_path):
    program = capture(nn.Linear(8, 16).requires_grad_(False), torch.zeros(4, 8))
    program.save(tmp_path / "program.json")
    assert json.loads((tmp_path / "program.json").read_text())["training"]["mode"] == "predict"
    assert (
        rankcast.estimate(tmp_path / "program.json", gpu="h100", gpus=1).model_flops
        == estimated(program).model_flops
        == 2 * 4 * 8 * 16
    )


@pytest.mark.parametrize(
    ("mesh", "placements", "message"),
    [
        (None, {"weight": Shard(0)}, "need a mesh"),
        ((2,), {"wieght": Shard(0)}, "no parameter, input or module is called wieght"),
        ((2, 2), {"weight": Shard(0)}, "give one for each"),
        ((2,), {"weight": Shard(2)}, "cannot be placed"),
    ],
)
def test_bad_placements_are_refused(mesh, placements, message):
    with pytest.raises(rankcast.Error, match=message):
        capture(nn.Linear(8, 16), torch.zeros(4, 8), mesh, placements)


class Traffic(TorchDispatchMode):
    """Counts the elements that kernels read and write."""

    elements = 0

    def __torch_dispatch__(self, op, types, args=(), kwargs=None):
        result = op(*args, **kwargs or {})
        if not op.is_view:
            self.elements += sum(
                each.numel() for each in tree_leaves((args, result)) if torch.is_tensor(each)
            )
        return result


class Formula(nn.Module):
    def __init__(self, formula):
        super().__init__()
        self.x, self.scale = nn.Parameter(torch.ones(6, 10)), nn.Parameter(torch.ones(6, 1))
        self.formula = formula

    def forward(self):
        return self.formula(self.x, self.scale)


@pytest.mark.parametrize(
    ("formula", "in_one_kernel"),
    [(lambda x, _: x**2, 3 * 60), (lambda x, _: x.rsqrt(), 3 * 60), (torch.mul, 2 * (60 + 60 + 6))],
)
def test_gradient_of_several_kernels_moves_as_much_as_autograd(formula, in_one_kernel):
    module = Formula(formula)
    result = module()
    gradient = torch.ones_like(result)
    with Traffic() as traffic:
        torch.autograd.grad(result, list(module.parameters()), gradient, allow_unused=True)
    op = capture(module, ()).program.ops[0]
    assert op.backward_passes * in_one_kernel == pytest.approx(traffic.elements, rel=1e-3)


# Layers

WIDTH = 1024
HIDDEN_BYTES = 16 * 1024 * WIDTH * 4


class Layer(nn.Module):
    def __init__(self, inner=4 * WIDTH):
        super().__init__()
        self.norm, self.up, self.down = nn.LayerNorm(WIDTH), nn.Linear(WIDTH, inner), nn.Linear(inner, WIDTH)

    def forward(self, x):
        return x + self.down(functional.gelu(self.up(self.norm(x))))


class TwoStreams(Layer):
    def forward(self, x, residual, table):
        return super().forward(x * table), residual + x


class Stack(nn.Module):
    """`run(layers, x)` is its forward, between a stem and a head."""

    def __init__(self, layers, run=None):
        super().__init__()
        self.stem, self.layers, self.head = nn.Linear(8, WIDTH), nn.ModuleList(layers), nn.Linear(WIDTH, 8)
        self.run = run or (lambda layers, x: functools.reduce(lambda y, layer: layer(y), layers, x))

    def forward(self, x):
        return self.head(self.run(self.layers, self.stem(x)))


def with_two_streams(layers, x):
    residual, table = x.tanh(), torch.arange(WIDTH, device=x.device).float().cos()
    for layer in layers:
        x, residual = layer(x, residual, table)
    return x + residual


def with_outer_residual(layers, x):
    for layer in layers:
        x = x + layer(x).relu()
    return x


def with_skip(layers, x):
    skipped = layers[1](layers[0](x))
    return layers[3](layers[2](skipped)) + skipped


def with_every_output(layers, x):
    outputs = [x := layer(x) for layer in layers]
    return torch.stack(outputs).sum(0)


def two_stacks():
    transformer = nn.Transformer(WIDTH, 8, 3, 2, batch_first=True)
    return Stack([transformer], lambda layers, x: layers[0](x, x.tanh()))


def equal_layers():
    return [Layer() for _ in range(4)]


# Each with the counts of the repeats that it should become.
MODULES = {
    "equal": (lambda: Stack(equal_layers()), [4]),
    "one differs": (lambda: Stack([Layer(), Layer(), Layer(WIDTH), Layer(), Layer(), Layer()]), [2, 1, 3]),
    "alternating": (lambda: Stack(Layer(n * WIDTH) for n in (4, 4, 1, 4, 4, 1)), [2, 1, 2, 1]),
    "every other": (lambda: Stack(Layer(n * WIDTH) for n in (2, 4, 1, 4, 1, 4, 1, 4)), [1] * 8),
    "partly frozen": (lambda: Stack(Layer().requires_grad_(n > 1) for n in range(4)), [2, 2]),
    "two streams": (lambda: Stack([TwoStreams() for _ in range(4)], with_two_streams), [4]),
    "outer residual": (lambda: Stack(equal_layers(), with_outer_residual), [4]),
    "skip": (lambda: Stack(equal_layers(), with_skip), [2, 2]),
    "every output": (lambda: Stack(equal_layers(), with_every_output), [1, 1, 1, 1]),
    "shared weights": (lambda: Stack([Layer()] * 4), [4]),
    "stages": (lambda: Stack(nn.Sequential(*equal_layers()) for _ in range(2)), [8]),
    "two stacks": (two_stacks, [3, 2]),
    "flat": (lambda: Stack(each for _ in range(4) for each in (nn.Linear(WIDTH, WIDTH), nn.GELU())), [4]),
    "no repetition": (lambda: Stack([nn.Linear(WIDTH, 64), nn.GELU(), nn.Linear(64, WIDTH)]), []),
}


def on_meta(name):
    with torch.device("meta"):
        return MODULES[name][0](), torch.zeros(16, 1024, 8)


def assert_same_job(folded, other, rel, carried_bytes=0):
    assert (folded.parameters, folded.model_flops) == (other.parameters, other.model_flops)
    assert folded.step_time_s == pytest.approx(other.step_time_s, rel=rel)
    peak = other.peak_allocated_bytes
    assert peak * (1 - rel) <= folded.peak_allocated_bytes <= peak * (1 + rel) + carried_bytes


@pytest.mark.parametrize("name", MODULES)
def test_layers_are_found_and_cost_what_their_ops_do(name):
    """Only nearly: each layer's weights are updated by launches of their own, and since all rounds of a
    loop are alike, it may hold one carried tensor more than the ops written out."""
    module, x = on_meta(name)
    folded, plain = capture(module, x), capture(module, x, layers=[])
    assert [op.loop_count for op in repeats(folded)] == MODULES[name][1]
    assert repeats(plain) == []
    assert estimated(folded).parameters == sum(each.numel() for each in module.parameters())
    assert_same_job(estimated(folded), estimated(plain), rel=0.005, carried_bytes=HIDDEN_BYTES)


@pytest.mark.parametrize(
    "name", ["equal", "one differs", "alternating", "two streams", "outer residual", "skip"]
)
def test_folded_layers_are_sharded_recomputed_and_staged_as_single_ones(name):
    module, x = on_meta(name)
    folded = capture(module, x)
    with (
        mock.patch("rankcast.torch._folding._carry_into", return_value={}),
        mock.patch("rankcast.torch._folding._continues", return_value=False),
    ):
        single = capture(module, x)
    assert {op.loop_count for op in repeats(single)} == {1}
    job = {"gpu": "h100", "gpus": 8, "zero": 3}
    for options in ({"recompute": "full"}, {"pp": 2, "grad_accum": 4}):
        results = (rankcast.estimate(each, **job, **options) for each in (folded, single))
        assert_same_job(*results, rel=0.005, carried_bytes=HIDDEN_BYTES * options.get("pp", 1) // 8)


@pytest.mark.parametrize(
    ("name", "layers"), [("alternating", "2 x (2 + 1)"), ("every other", "1 + 3 x (1 + 1) + 1")]
)
def test_layers_that_alternate_fold_into_one_loop(name, layers):
    module, x = on_meta(name)
    assert repr(capture(module, x)).endswith(f" {layers} layers>")


def test_plan_gives_placements_that_dtensor_takes_for_every_layer(mesh):
    with torch.device("meta"):
        module, x = Stack(Layer(n * WIDTH) for n in (256, 128) * 2), torch.zeros(1, 256, 8)
    program = capture(module, x)
    best = rankcast.plan(program, gpu="h100", gpus=4, framework="ideal", pp=1, zero=0).plans[0]
    sharding = program.sharding(best)
    assert sharding.mesh == {"tp": 4}
    for layer in range(4):
        assert sharding.placements[f"layers.{layer}.up.weight"] == (Shard(0),)
        assert sharding.placements[f"layers.{layer}.down.weight"] == (Shard(1),)
    held = [
        distribute_tensor(torch.empty(each.shape), mesh, sharding.placements[name], src_data_rank=None)
        for name, each in module.named_parameters()
    ]
    assert sum(each.to_local().numel() for each in held) == best.ranks[0].parameters
    with pytest.raises(rankcast.Error, match="no plan of this program"):
        program.sharding(estimated(program))


def test_folding_keeps_the_layout_that_layers_give_their_output():
    module, x = on_meta("equal")
    placements = {"x": Replicate(), "layers.?": Shard(1), "*.up.weight": Shard(0), "*.down.weight": Shard(1)}
    folded, plain = (
        rankcast.estimate(capture(module, x, {"tp": 4}, placements, layers=layers), gpu="h100")
        for layers in (None, [])
    )
    assert_same_job(folded, plain, rel=0.01)  # the layers' gradients are reduced one by one


def test_layers_can_be_named():
    module, x = on_meta("stages")
    assert [op.loop_count for op in repeats(capture(module, x, layers="layers.*"))] == [2]
    with pytest.raises(rankcast.Error, match=r"layers names blocks\.\*, but no such module"):
        capture(module, x, layers=["layers.*", "blocks.*"])


def test_encoder_and_decoder_with_a_tied_table_go_through_a_pipeline():
    transformers = pytest.importorskip("transformers")
    with torch.device("meta"):
        module = transformers.T5ForConditionalGeneration(transformers.T5Config(num_layers=3)).bfloat16()
    inputs = {
        key: torch.zeros(32, 512, dtype=torch.long) for key in ("input_ids", "decoder_input_ids", "labels")
    }
    folded = capture(module, inputs)
    assert [op.loop_count for op in repeats(folded)] == [1, 2, 1, 2]  # a stack's first layer makes its bias
    whole = estimated(folded)
    assert whole.parameters == module.num_parameters()
    assert_same_job(whole, estimated(capture(module, inputs, layers=[])), rel=0.03)
    staged = rankcast.estimate(folded, gpu="h100", gpus=2, pp=2)
    assert staged.model_flops == whole.model_flops
    assert staged.peak_allocated_bytes < whole.peak_allocated_bytes


class Masked(nn.Linear):
    def forward(self, x, mask):
        y = super().forward(x)
        return functional.scaled_dot_product_attention(y, y, y, mask)


def test_attention_keeps_a_mask_that_depends_on_the_input():
    with torch.device("meta"):
        module, x = Masked(8, 8), torch.zeros(2, 1, 4096, 8)
        mask = torch.zeros(2, 1, 4096, 4096, dtype=torch.bool)
    masked, free = (estimated(capture(module, (x, each))).peak_allocated_bytes for each in (mask, None))
    assert masked - free == pytest.approx(mask.numel() * (1 + x.element_size()), rel=0.02)  # and as a bias


LLAMAS = {
    "llama-2-7b": {},  # Transformers' default
    "llama-3-8b": {"num_key_value_heads": 8, "intermediate_size": 14336, "vocab_size": 128256},
}


@functools.cache
def captured_llama(preset, batch=4, seq_len=4096):
    transformers = pytest.importorskip("transformers")
    with torch.device("meta"):
        module = transformers.LlamaForCausalLM(transformers.LlamaConfig(**LLAMAS[preset])).bfloat16()
    tokens = torch.zeros(batch, seq_len, dtype=torch.long)
    return capture(module, {"input_ids": tokens, "labels": tokens.clone()})


@pytest.mark.parametrize("recompute", ["none", "full"])
@pytest.mark.parametrize(("pp", "grad_accum"), [(1, 1), (2, 8)])
@pytest.mark.parametrize(
    ("preset", "framework"),
    # The fsdp profile stands for models that repeat grouped keys and values, which Transformers does not.
    [("llama-2-7b", "fsdp"), ("llama-2-7b", "transformers"), ("llama-3-8b", "transformers")],
)
def test_hugging_face_llama_is_within_3_percent_of_its_preset(preset, framework, pp, grad_accum, recompute):
    job = {"gpu": "h100", "gpus": 4 * pp, "framework": framework, "master_weights": True}
    job |= {"zero": 3, "pp": pp, "grad_accum": grad_accum, "recompute": recompute}
    ours = rankcast.estimate(captured_llama(preset), **job)
    theirs = rankcast.estimate(model=preset, seq_len=4096, micro_batch=1, **job)
    time, memory = (
        ours.step_time_s / theirs.step_time_s,
        ours.peak_allocated_bytes / theirs.peak_allocated_bytes,
    )
    print(f"{preset} {framework} pp {pp} {recompute}: time {time - 1:+.2%}, memory {memory - 1:+.2%}")
    assert ours.model_flops == pytest.approx(theirs.model_flops, rel=1e-6)
    assert (time, memory) == pytest.approx((1, 1), rel=0.03)


@pytest.mark.parametrize("kernels", [{}, {"without": "liger-kernel,fused_norm,compile"}])
def test_plan_of_a_captured_llama_is_within_5_percent_of_its_presets(kernels):
    job = {"gpu": "h100", "gpus": 64, "framework": "fsdp", "master_weights": True}
    ours = rankcast.plan(captured_llama("llama-3-8b", 64, 8192), **kernels, **job).plans[0]
    theirs = rankcast.plan(model="llama-3-8b", seq_len=8192, global_batch=64, **kernels, **job).plans[0]
    print(f"captured {ours.step_time_s:.3f} s, preset {theirs.step_time_s:.3f} s")
    assert ours.model_flops == pytest.approx(theirs.model_flops, rel=1e-6)
    assert ours.step_time_s <= 1.05 * theirs.step_time_s
    assert rankcast.estimate(ours.job).step_time_s == ours.step_time_s
