"""From a device mesh and DTensor placements to a program's mesh and dims mappings."""

import math
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Any

from rankcast._error import Error


def mesh_of(mesh: Any) -> dict[str, Any]:
    """Takes a `DeviceMesh`, the lengths of the axes by name, or just the lengths."""
    if hasattr(mesh, "mesh_dim_names"):
        described = {"shape": list(mesh.shape), "ranks": mesh.mesh.flatten().tolist()}
        return described | ({"axes": list(mesh.mesh_dim_names)} if mesh.mesh_dim_names else {})
    if isinstance(mesh, Mapping):
        return {"shape": list(mesh.values()), "axes": list(mesh)}
    if isinstance(mesh, list | tuple):
        return {"shape": list(mesh)}
    raise Error(
        f"a {type(mesh).__name__} is no mesh; give a DeviceMesh, or lengths such as {{'dp': 2, 'tp': 4}}"
    )


class Placements:
    """Each key is a pattern, as the shell writes them, for the names of parameters, inputs and modules."""

    def __init__(self, mesh: Any, by_pattern: Mapping[str, Any]) -> None:
        if mesh is None and by_pattern:
            raise Error("placements need a mesh; give one, such as {'dp': 2, 'tp': 4}")
        self.mesh = None if mesh is None else mesh_of(mesh)
        self._by_pattern = by_pattern
        self._unused = set(by_pattern)

    @property
    def ranks(self) -> int | None:
        if self.mesh is None:
            return None
        return int(max(self.mesh["ranks"]) + 1 if "ranks" in self.mesh else math.prod(self.mesh["shape"]))

    def annotation(self, name: str, shape: Sequence[int]) -> dict[str, Any]:
        """The keys that state a tensor's layout: those of the first pattern that matches, if any does."""
        patterns = [pattern for pattern in self._by_pattern if fnmatchcase(name, pattern)]
        if not patterns or self.mesh is None:
            return {}
        self._unused.difference_update(patterns)
        placements = self._by_pattern[patterns[0]]
        placements = placements if isinstance(placements, list | tuple) else [placements]
        if len(placements) != len(self.mesh["shape"]):
            raise Error(
                f"{name} has {len(placements)} placements, but the mesh has {len(self.mesh['shape'])} axes; "
                "give one for each"
            )
        axes: list[list[int]] = [[] for _ in shape]
        for axis, placement in enumerate(placements):
            kind = type(placement).__name__
            if kind in ("Shard", "_StridedShard") and -len(shape) <= placement.dim < len(shape):
                axes[placement.dim].append(axis)
            elif kind != "Replicate":
                raise Error(
                    f"{name} of shape {list(shape)} cannot be placed as {placement!r}; "
                    "use Replicate(), or Shard of one of its dimensions"
                )
        return {
            "mesh": "mesh",
            "dims_mapping": [each if len(each) > 1 else each[0] if each else -1 for each in axes],
        }

    def check_all_used(self) -> None:
        if self._unused:
            raise Error(
                f"no parameter, input or module is called {' or '.join(sorted(self._unused))}; "
                "use the names of named_parameters(), of named_modules() or of forward's arguments"
            )
