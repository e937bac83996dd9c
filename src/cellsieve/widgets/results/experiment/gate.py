"""The controls that choose which objects count: rules on any columns, and a region."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from napari.layers import Shapes
from qtpy.QtWidgets import QLineEdit, QMenu, QWidget

import cellsieve
from cellsieve.engine.data.arrays import Array
from cellsieve.engine.data.region import Region
from cellsieve.engine.data.result import Result
from cellsieve.engine.errors import InputError
from cellsieve.engine.experiment.gates import REGION, in_gate, is_gated, with_region
from cellsieve.engine.experiment.rules import Rule, parse_rules, rules_text
from cellsieve.io.experiment.gate_file import write_gate
from cellsieve.widgets.controls.dialogs import ask_open, ask_save
from cellsieve.widgets.controls.dock import Dock
from cellsieve.widgets.controls.elements import button, combo, fill, label, tooltip
from cellsieve.widgets.controls.layouts import column, titled
from cellsieve.widgets.results.experiment.members import Member, Members, open_member
from cellsieve.widgets.results.experiment.regions import (
    can_be_region,
    mask_in,
    outlines_in,
    region_layer,
)
from cellsieve.widgets.signals import listen
from cellsieve.widgets.wording import count, explain

WHOLE, KEPT, FROM_FILE = "the whole image", "the region that was set", "from a file…"
GATE_FILES = "Gates (*.txt)"
REGION_FILES = "Masks and ImageJ ROIs (*.tif *.tiff *.png *.roi *.zip)"


class GateControls(QWidget):
    """A region is one result's own. A gate is shared by the results that have conditions."""

    def __init__(self, dock: Dock, members: Members) -> None:
        super().__init__()
        self._viewer, self._hint, self._members = dock.viewer, dock.hint, members
        self.rules = QLineEdit(clearButtonEnabled=True)
        self.rules.setPlaceholderText("area > 4, doubtful = no")
        self.rules.setToolTip(
            tooltip(
                "Only objects that meet these rules count in plots, summaries and the report. "
                "Nothing is deleted. Press Enter."
            )
        )
        self.rules.editingFinished.connect(self._on_typed)
        self.region = combo(
            "Count only within a Shapes or Labels layer. Choose it again after changing it."
        )
        self.region.activated.connect(self._on_region)
        self.counted = label(wrap=True)
        self.more, menu = button("More", "Use the gate again, or see what it does."), QMenu(self)
        self.share = menu.addAction("Use this gate for all the results", self._share)
        self.outside = menu.addAction("Select the objects outside", self._select_outside)
        self.show_region = menu.addAction("Show the region", self._show_region)
        self.save = menu.addAction("Save the gate…", self._save)
        self.load = menu.addAction("Load a gate…", self._load)
        self.more.setMenu(menu)
        gate, region = titled("Gate", self.rules, self.more), titled("Region", self.region)
        self.setLayout(column(gate, region, self.counted))
        for changed in (self._viewer.layers.events.inserted, self._viewer.layers.events.removed):
            listen(dock.cleanup, changed, self._list_regions)

    def refresh(self) -> None:
        self._list_regions()
        if (view := self._members.view) is None:
            self.rules.clear()
            self.counted.clear()
            return
        run, objects = view.document.result.run, view.document.objects
        self.rules.setText(run.gate)
        self.save.setEnabled(bool(run.gate))
        self.outside.setEnabled(is_gated(run))
        self.show_region.setEnabled(run.region is not None)
        try:
            passed = in_gate(objects, run).sum()
        except InputError as error:
            self.counted.setText(explain(error))
        else:
            self.counted.setText(f"In the gate: {passed:,} of {count(len(objects), 'object')}")

    def narrow(self, rules: list[Rule]) -> None:
        """Add rules to the gate, in place of any that it has on their columns."""
        if (view := self._members.view) is not None:
            columns, old = {rule.column for rule in rules}, view.document.result.run.gate
            kept = [rule for rule in parse_rules(old) if rule.column not in columns]
            self._set_rules(rules_text([*kept, *rules]))

    def _on_typed(self) -> None:
        if (view := self._members.view) is None:
            return
        run = view.document.result.run
        names = [*view.document.objects.columns, *run.groups, *[REGION] * bool(run.region)]
        try:
            rules = rules_text(rule.completed(names) for rule in parse_rules(self.rules.text()))
        except InputError as error:
            self._hint.fail(explain(error))
        else:
            if rules != run.gate:
                self._set_rules(rules)

    def _set_rules(self, rules: str | Path) -> None:
        """Gate the result on show, and those that it is compared with, which must be alike."""
        self._gate(self._members.alike(), rules)

    def _gate(self, members: list[Member], rules: str | Path) -> None:
        done = f"The gate of {count(len(members), 'result')} is {'set' if rules else 'removed'}."
        self._members.change(members, lambda results: cellsieve.set_gate(results, rules), done)

    def _change(self, action: Callable[[Result], object], done: str) -> None:
        if (view := self._members.view) is not None:
            self._members.change([open_member(view)], lambda results: action(results[0]), done)

    def _list_regions(self) -> None:
        view = self._members.view
        kept = [KEPT] * bool(view and view.document.result.run.region)
        self._layers = list(filter(can_be_region, self._viewer.layers))
        names = [f"inside {layer.name}" for layer in self._layers]
        fill(self.region, [*names, FROM_FILE, WHOLE, *kept], KEPT if kept else WHOLE)

    def _on_region(self, place: int) -> None:
        view, choice, layers = self._members.view, self.region.itemText(place), self._layers
        self._list_regions()
        if view is None or choice == KEPT:
            return
        done = "Only the objects whose centre lies in the region count."
        if choice == WHOLE:
            self._change(partial(cellsieve.set_gate, region=""), "The whole image counts.")
        elif choice == FROM_FILE:
            if path := ask_open(self, "Open a mask", REGION_FILES):
                self._change(partial(cellsieve.set_gate, region=path), done)
        elif isinstance(layer := layers[place], Shapes):
            self._change(partial(_set_outlines, outlines_in(layer, view)), done)
        else:
            self._change(lambda r: cellsieve.set_gate(r, region=mask_in(layer, view)), done)

    def _share(self) -> None:
        if (view := self._members.view) is not None:
            self._gate(self._members.listed(), view.document.result.run.gate)

    def _select_outside(self) -> None:
        if (view := self._members.view) is not None:
            document = view.document
            try:
                document.select(document.labels[~in_gate(document.objects, document.result.run)])
            except InputError as error:
                self._hint.fail(explain(error))

    def _show_region(self) -> None:
        if (view := self._members.view) and (region := view.document.result.run.region):
            self._viewer.add_layer(region_layer(region, view))

    def _save(self) -> None:
        view = self._members.view
        if view and (path := ask_save(self, "Save the gate", Path("gate.txt"), GATE_FILES)):
            done = f"Wrote {path}. Load it for other results, or give it to --gate."
            job = partial(write_gate, view.document.result.run.gate, path)
            view.edits.read(job, lambda _: self._hint.say(done))

    def _load(self) -> None:
        if path := ask_open(self, "Load a gate", GATE_FILES):
            self._set_rules(path)


def _set_outlines(outlines: list[list[Array]], result: Result) -> None:
    result.run = with_region(result, Region.within(outlines, result.run.geometry))
