"""The AGITA and MAMLE docks."""

from pathlib import Path
from typing import Any

import napari
from qtpy.QtWidgets import QApplication, QPlainTextEdit

from cellsieve.batch.command import command_line
from cellsieve.engine.data.source import Source
from cellsieve.engine.methods import METHODS
from cellsieve.engine.pipeline import Method
from cellsieve.engine.settings import SETTINGS, Settings
from cellsieve.engine.training.model import Model
from cellsieve.io.model_file import write_model
from cellsieve.widgets.controls.dialogs import MODEL_FILES, ask_folder, ask_save
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, main_button
from cellsieve.widgets.controls.image_picker import ImagePicker
from cellsieve.widgets.controls.layouts import column, panel, row
from cellsieve.widgets.controls.progress import ProgressRow
from cellsieve.widgets.controls.settings_form import SettingsForm
from cellsieve.widgets.docks import show_dock
from cellsieve.widgets.images.layer_image import LayerImage, overrides
from cellsieve.widgets.layers import preload
from cellsieve.widgets.layers.canvas import current_frame
from cellsieve.widgets.run.corrections_picker import CorrectionsPicker
from cellsieve.widgets.run.folder_run import FolderRun
from cellsieve.widgets.run.frame_picker import FramePicker
from cellsieve.widgets.run.jobs import segment_folder
from cellsieve.widgets.run.layer_run import LayerRun
from cellsieve.widgets.run.model_picker import ModelPicker
from cellsieve.widgets.run.stage_layers import StageLayers
from cellsieve.widgets.signals import listen


class RunDock(Dock):
    """Runs one method on the active layer, or on a folder."""

    def __init__(self, viewer: napari.Viewer, method: Method) -> None:
        super().__init__(viewer)
        self._method = method
        self.job: LayerRun | FolderRun | None = None
        self.latest: LayerRun | None = None
        self._model_settings: Settings = SETTINGS[method.name]()
        self.picker = ImagePicker(viewer, self.cleanup)
        self.settings = SettingsForm(self._model_settings)
        self.models = ModelPicker(self, method, self.settings.get)
        self.frames = FramePicker()
        self.keep = CorrectionsPicker(viewer, self.settings.get)
        self.progress = ProgressRow(self.cancel)
        self.run = main_button("Run", "Segment the chosen frames of the image.", self._run_layer)
        self.folder = button(
            "Run on a folder…",
            "Segment every image of a folder into result folders. A stopped run resumes.",
            self._run_folder,
        )
        self.copy = button("Copy command", "Copy the command line for this run.", self._copy)
        self.inspect = main_button(
            "Inspect, correct and save →", "Open the result's table and plots.", self._inspect
        )
        self.inspect.hide()
        self.failures = QPlainTextEdit(readOnly=True)
        self.failures.hide()
        self.stages = StageLayers(self)
        self.show_stages = button(
            "Show stages", "Show each step from this picture to its outlines.", self._show_stages
        )
        self.save_shape = button(
            "Save shape model…",
            "Learn the shape of this image's cells, to use on images that have too few.",
            self._save_shape_model,
        )
        self._inputs = panel(
            column(self.picker, self.models, self.frames, self.keep, self.settings)
        )
        self._start_buttons = panel(
            column(
                self.run,
                row(self.folder, self.copy),
                row(self.show_stages, self.save_shape),
                self.stages,
            )
        )
        self.show_stages.setVisible(method.has_stage_images)
        self.save_shape.setVisible(method.has_shape_model)
        self.arrange(
            column(
                self._inputs,
                self._start_buttons,
                self.progress,
                self.hint,
                self.inspect,
                self.failures,
                None,
            )
        )
        self.picker.changed.connect(self._advise)
        self.picker.failed.connect(self.hint.fail)
        self.models.changed.connect(self._on_model)
        for event in (viewer.layers.events.inserted, viewer.layers.events.removed):
            listen(self.cleanup, event, self._list_corrections)
        self.run.clicked.connect(self.stages.hide_layers)
        self._advise()
        preload.prepare_wide_labels(viewer, self.worker)
        preload.prepare_method(method.name)

    def use_model(self, model: Model, path: Path) -> None:
        self.models.use(model, path)

    def on_use(self, in_use: bool) -> None:
        if in_use:
            self.models.refresh()
            self._list_corrections()
        else:
            self.stages.hide_layers()

    def on_close(self) -> None:
        self.cancel()

    def cancel(self) -> None:
        if self.job is not None:
            self.job.cancel()

    def _on_model(self) -> None:
        model = self.models.selected.model
        # The user's changes to the form stand until a model brings other settings.
        if model is not None and model.settings != self._model_settings:
            self._model_settings = model.settings
            self.settings.set(model.settings)
        self._advise()

    def _list_corrections(self) -> None:
        if self.job is None:
            self.keep.refresh(self.picker.image)

    def _advise(self) -> None:
        self._list_corrections()
        image = self.picker.image
        can_run = not self._method.needs_model or self.models.selected.model is not None
        self.frames.set_count(image.stack.geometry.frame_count if image else 0)
        self.run.setEnabled(image is not None and can_run)
        self.copy.setEnabled(image is not None and can_run)
        self.folder.setEnabled(can_run)
        self.show_stages.setEnabled(image is not None and can_run)
        self.save_shape.setEnabled(image is not None)
        if self.job is not None:
            return
        if image is None:
            self.hint.say(self.picker.problem)
        elif not can_run:
            title = self._method.title
            self.hint.say(f"{title} learns from a few clicks: press Train, or load a saved model.")
        elif self.models.selected.model is None:
            self.hint.say("Press Run. No training is needed.")
        else:
            self.hint.say("Press Run. Frames appear as they finish.")

    def _chosen_frames(self, image: LayerImage) -> range | None:
        return self.frames.frames(current_frame(self.viewer, image.layer, image.layout))

    def _run_layer(self) -> None:
        if (image := self.picker.image) is None:
            return
        self._list_corrections()
        self._begin(f"Running on {image.layer.name}. You can keep using the viewer.")
        times = self._chosen_frames(image) or range(image.stack.geometry.frame_count)
        self.job = self.latest = LayerRun(
            self.viewer,
            self.worker,
            self.progress,
            image,
            times,
            self.settings.get(),
            self.models.selected.model,
            track=self.frames.tracking and len(times) > 1,
            earlier=self.keep.selected,
            ended=self._end,
        )

    def _run_folder(self) -> None:
        folder = ask_folder(self, "Choose the folder of images")
        if not folder or not (out := ask_folder(self, "Choose a folder for the results")):
            return
        read_options = self._read_options()
        told = ", ".join(f"{name.split('_')[0]} {value}" for name, value in read_options.items())
        self._begin(f"Running on {folder.name}" + (f", with {told} as above." if told else "."))
        model, track = self.models.selected.model, self.frames.track.isChecked()
        job = segment_folder(folder, out, read_options, self.settings.get(), model, track)
        self.latest = None
        self.job = FolderRun(self.worker, self.progress, self.failures, job, out, self._end)

    def _read_options(self) -> dict[str, Any]:
        """Return the chosen image's overrides and channel, which a folder's images get too.

        Empty if that image is not a file.
        """
        image = self.picker.image
        if image is None or image.stack.source is None:
            return {}
        several = image.stack.channel_count > 1 and image.stack.channel is not None
        return overrides(image.layer) | ({"channel": image.stack.channel} if several else {})

    def _begin(self, text: str) -> None:
        self.models.refresh()
        self._inputs.setEnabled(False)
        self._start_buttons.setEnabled(False)
        self.inspect.hide()
        self.failures.hide()
        self.hint.say(text)

    def _end(self, text: str, failed: bool) -> None:
        self.job = None
        self._list_corrections()
        self._inputs.setEnabled(True)
        self._start_buttons.setEnabled(True)
        self.progress.hide()
        self.inspect.setVisible(self.latest is not None and self.latest.view is not None)
        self.hint.tell(text, failed)

    def _inspect(self) -> None:
        show_dock(self.viewer, "Results")
        if self.latest is not None and self.latest.view is not None:
            self.state.request_result(self.latest.view.document)

    def _show_stages(self) -> None:
        if self.picker.image is not None:
            self.stages.compute(self.picker.image, self.settings.get(), self.models.selected.model)

    def _save_shape_model(self) -> None:
        image, settings = self.picker.image, self.settings.get()
        path = ask_save(self, "Save the shape model", Path("shape.json"), MODEL_FILES)
        if image is None or path is None:
            return
        self.hint.say("Learning the shape of the cells…")
        self.worker.submit(
            lambda: write_model(self._method.learn_shape(image.stack, settings), path),
            lambda _: self.hint.say(f"Saved the shape model in {path.name}."),
        )

    def _copy(self) -> None:
        if (image := self.picker.image) is None:
            return
        self.models.refresh()
        stack, (_, model, path) = image.stack, self.models.selected
        stand_ins = {"IMAGE.tif": stack.source is None, "MODEL.json": model and path is None}
        source = stack.source or Source(
            path="IMAGE.tif",
            axes=stack.axes,
            channel=stack.channel,
            align_channels=stack.align_channels,
            voxel_um=stack.voxel_um,
            interval_s=stack.interval_s,
        )
        command = command_line(
            source,
            Path("results"),
            self.settings.get(),
            model=(path or Path("MODEL.json")) if model else None,
            model_settings=model.settings if model else None,
            frames=self._chosen_frames(image),
            track=self.frames.tracking,
            sequence=Path(source.path).is_dir() and Path(source.path).suffix.lower() != ".zarr",
        )
        QApplication.clipboard().setText(command)
        missing = " and ".join(name for name, unsaved in stand_ins.items() if unsaved)
        self.hint.say(f"Copied: {command}" + (f"\nFirst save {missing}." if missing else ""))


class AgitaDock(RunDock):
    """Outlines and classifies nuclei with a trained model."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer, METHODS["agita"])


class MamleDock(RunDock):
    """Outlines densely packed cells, with or without a model."""

    def __init__(self, napari_viewer: napari.Viewer) -> None:
        super().__init__(napari_viewer, METHODS["mamle"])
