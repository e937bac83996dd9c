"""The formats that a result can be exported to."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

from cellsieve.engine.errors import InputError

if TYPE_CHECKING:
    from cellsieve.engine.data.result import Result

ExportName = Literal["ome-zarr", "ctc", "geff", "imagej"]


class Export(NamedTuple):
    """A format: its title, the name it usually gets in a result folder, and its module."""

    title: str
    file_name: str
    module: str

    def write(self, result: "Result", path: Path) -> None:
        """Export to a path that does not exist yet."""
        if path.exists():
            raise InputError(f"{path} already exists: remove it or choose another name")
        from cellsieve.engine.edit.reconcile import agreeing

        module = import_module(f"cellsieve.io.export.{self.module}")
        getattr(module, f"write_{self.module}")(agreeing(result), path)


EXPORTS: dict[ExportName, Export] = {
    "ome-zarr": Export("OME-Zarr labels", "labels.ome.zarr", "ome_zarr"),
    "ctc": Export("Cell Tracking Challenge", "ctc", "ctc"),
    "geff": Export("GEFF", "tracks.geff", "geff"),
    "imagej": Export("ImageJ ROIs", "RoiSet.zip", "imagej_rois"),
}
