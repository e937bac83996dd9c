"""The choice of an image layer, with the axes, channel and voxel size that will be used."""

import re
from contextlib import ExitStack
from typing import Any

import napari
from napari.layers import Image
from qtpy.QtCore import Signal
from qtpy.QtWidgets import QCheckBox, QLineEdit, QWidget

from cellsieve.engine.channels.names import channel_title
from cellsieve.engine.data.calibration import require_plausible
from cellsieve.engine.data.source import Source
from cellsieve.engine.data.stack import Stack
from cellsieve.engine.errors import InputError
from cellsieve.engine.settings import validated
from cellsieve.io.images import UnknownAxesError
from cellsieve.widgets.controls.collapsible import CollapsibleSection
from cellsieve.widgets.controls.elements import combo, fill, tooltip
from cellsieve.widgets.controls.layouts import column, form, titled
from cellsieve.widgets.images.channels import layer_of_channel
from cellsieve.widgets.images.chosen import choose_image, chosen_image
from cellsieve.widgets.images.layer_image import (
    AXIS_NAMES,
    LayerImage,
    axes_choices,
    overrides,
    read_layer,
    set_overrides,
)
from cellsieve.widgets.layers.canvas import data_position, slide_to
from cellsieve.widgets.layers.roles import is_input, reveal
from cellsieve.widgets.signals import listen
from cellsieve.widgets.wording import explain

NO_IMAGE = "Open an image: drop a file on the viewer, or try File > Open Sample > cellsieve."
COLOURS = ("mean of the colours", "red", "green", "blue")


class ImagePicker(QWidget):
    """Chooses the image to work on: the one that was opened last, until the user says.

    Attributes
    ----------
    image
        None while there is no usable image; `problem` then says why.
    """

    changed = Signal()
    failed = Signal(str)

    def __init__(self, viewer: napari.Viewer, cleanup: ExitStack) -> None:
        super().__init__()
        self._viewer = viewer
        self.layer: Image | None = None
        self.image: LayerImage | None = None
        self.problem = NO_IMAGE
        self._stack: Stack | None = None
        self._layer_links = cleanup.enter_context(ExitStack())
        self._choice_links = cleanup.enter_context(ExitStack())

        self.layers = combo("The image to work on, in all the docks.")
        self.axes = combo("What each axis of the image is, in order.")
        self.axes.setPlaceholderText("choose…")
        self.channel = combo("The channel to segment. All channels are measured.")
        self.align = QCheckBox("Align the other channels")
        self.align.setToolTip(
            tooltip("Measure each channel's shift from this one, and undo it before measuring.")
        )
        self.voxel = QLineEdit()
        self.voxel.setPlaceholderText("unknown: sizes are in pixels")
        self.voxel.setToolTip(tooltip("Z, Y, X in micrometres, or Y, X without depth."))
        self.interval = QLineEdit()
        self.interval.setPlaceholderText("unknown: times are in frames")
        self.interval.setToolTip(tooltip("The time from one frame to the next, in seconds."))
        self._form = form()
        self._form.addRow("Axes", self.axes)
        self._form.addRow(self.align)
        self._form.addRow("Voxel size (µm)", self.voxel)
        self._form.addRow("Interval (s)", self.interval)
        self.details = CollapsibleSection(
            "", "How the image will be read. Click to correct it.", self._form
        )
        self.setLayout(column(titled("Image", self.layers, self.channel), self.details))

        self.layers.activated.connect(lambda place: self.switch_to(self._inputs()[place]))
        self.axes.activated.connect(self._on_axes)
        self.channel.activated.connect(self._on_channel)
        self.align.clicked.connect(self._on_align)
        self.voxel.editingFinished.connect(lambda: self._on_numbers("voxel_um", self.voxel))
        self.interval.editingFinished.connect(lambda: self._on_numbers("interval_s", self.interval))
        events = viewer.layers.events
        for event in (events.inserted, events.removed, events.reordered, events.renamed):
            listen(cleanup, event, self._on_layers)
        listen(cleanup, viewer.dims.events.point, self._follow_channel_slider)
        self.channel.hide()
        self._on_layers()

    def switch_to(self, layer: Image) -> None:
        """Choose an image, and make it visible."""
        reveal(self._viewer, layer)
        choose_image(layer)

    def _follow_choice(self) -> None:
        if (layer := chosen_image(self._viewer.layers)) == self.layer:
            return
        self.layer = layer
        self._layer_links.close()
        if layer is not None:
            for name in ("data", "metadata", "scale", "units", "axis_labels"):
                listen(self._layer_links, getattr(layer.events, name), self._read)
        self._list_layers()
        self._read()

    def _inputs(self) -> list[Image]:
        return [layer for layer in reversed(self._viewer.layers) if is_input(layer)]

    def _on_layers(self) -> None:
        self._choice_links.close()
        for layer in self._inputs():
            listen(self._choice_links, layer.events.metadata, self._follow_choice)
        self._follow_choice()
        self._list_layers()

    def _list_layers(self) -> None:
        inputs = self._inputs()
        place = inputs.index(self.layer) if self.layer in inputs else -1
        fill(self.layers, [layer.name for layer in inputs], place)
        self.layers.setEnabled(bool(inputs))
        self.details.setVisible(self.layer is not None)

    def _read(self) -> None:
        self.image, self._stack, self.problem = None, None, NO_IMAGE
        if self.layer is not None:
            try:
                image = read_layer(self.layer)
                # An absurd voxel size stops the docks, but is shown so that it can be corrected.
                self._stack = image.stack
                require_plausible(image.stack.geometry)
                self.image = image
            except UnknownAxesError:
                self.problem = "Nothing says whether this image has time, depth or channels: "
                self.problem += "choose its axes above."
            except InputError as error:
                self.problem = explain(error)
            if self._follow_channel_slider():
                return
            self._show(self.layer)
        self.channel.setVisible(bool(self._stack and self._stack.channel_count > 1))
        self.changed.emit()

    def _follow_channel_slider(self) -> bool:
        """Choose the channel that the slider shows. Return whether the choice changed."""
        image = self.image
        if image is None or "C" not in image.layout.axes or image.layer not in self._viewer.layers:
            return False
        axis, channel = image.layout.axes.index("C"), image.stack.channel or 0
        if self._viewer.dims.ndim - image.layer.ndim + axis in self._viewer.dims.not_displayed:
            shown = round(data_position(self._viewer, image.layer)[axis])
            channel = min(max(shown, 0), image.stack.channel_count - 1)
        if channel == image.stack.channel or image.stack.channel_count == 1:
            return False
        set_overrides(image.layer, channel=channel)
        return True

    def _show(self, layer: Image) -> None:
        stack = self._stack
        choices = axes_choices(layer)
        if stack and stack.axes not in choices:
            choices.append(stack.axes)
        fill(self.axes, map(_axis_names, choices), choices.index(stack.axes) if stack else -1)
        for place, axes in enumerate(choices):
            self.axes.setItemData(place, axes)
        self._form.setRowVisible(self.align, bool(stack and stack.channel_count > 1))
        self._form.setRowVisible(self.interval, bool(stack and "T" in stack.axes))
        self._form.setRowVisible(self.voxel, bool(stack) or "voxel_um" in overrides(layer))
        if self.image is None:
            self.details.toggle.setChecked(True)
        if stack is None:
            self.details.set_title("Axes unknown")
            return
        if stack.rgb:
            fill(self.channel, COLOURS, 0 if stack.channel is None else stack.channel + 1)
        else:
            names = [channel_title(stack.channel_names, n) for n in range(stack.channel_count)]
            fill(self.channel, names, stack.channel or 0)
        self.align.setChecked(stack.align_channels)
        self.voxel.setText(", ".join(f"{size:.6g}" for size in stack.voxel_um or ()))
        self.interval.setText(f"{stack.interval_s:.6g}" if stack.interval_s else "")
        self.details.set_title(_summary(stack))

    def _on_axes(self, place: int) -> None:
        if self.layer is not None:
            set_overrides(self.layer, axes=self.axes.itemData(place), channel=None, voxel_um=None)

    def _on_channel(self, place: int) -> None:
        if (image := self.image) is None:
            return
        if own := layer_of_channel(self._inputs(), image, place):
            self.switch_to(own)
            return
        slide_to(self._viewer, image.layer, image.layout, "C", place)
        set_overrides(
            image.layer, channel=(place - 1 if place else None) if image.stack.rgb else place
        )

    def _on_align(self, checked: bool) -> None:
        if self.layer is not None:
            set_overrides(self.layer, align_channels=checked)

    def _on_numbers(self, name: str, field: QLineEdit) -> None:
        if self.layer is None or not field.isModified():
            return
        field.setModified(False)
        numbers = [number for number in re.split(r"[\s,;x×]+", field.text()) if number]  # noqa: RUF001
        value: Any = (numbers if name == "voxel_um" else field.text()) if numbers else None
        try:
            value = getattr(validated(Source, {"path": "", name: value}), name)
        except InputError:
            self.failed.emit(f"“{field.text()}” will not do: give numbers above zero.")
            self._show(self.layer)
        else:
            set_overrides(self.layer, **{name: value})


def _axis_names(axes: str) -> str:
    return ", ".join(AXIS_NAMES[axis] for axis in axes)


def _summary(stack: Stack) -> str:
    times = " \N{MULTIPLICATION SIGN} "
    voxel = times.join(f"{size:.3g}" for size in stack.voxel_um or ())
    parts = [stack.axes, f"{voxel} µm" if voxel else "sizes in pixels"]
    if stack.channel_count > 1:
        names, channel = stack.channel_names, stack.channel
        parts.append("mean colour" if channel is None else channel_title(names, channel))
        parts += ["aligned"] * stack.align_channels
    if stack.interval_s:
        parts.append(f"every {stack.interval_s:.6g} s")
    if stack.missing:
        parts.append(f"{len(stack.missing)} missing")
    return " · ".join(parts)
