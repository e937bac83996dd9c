"""Outline, classify and count nuclei and cells.

Segment         agita (nuclei), mamle (cells), measure (given labels), run_batch (many files)
Teach           train, learn_shape, confusion, read_model, write_model
Images          open_image, info
Results         read_result, write_result, report, export, score
Correct         Editor
Lineages        track, cell_cycles, link, unlink, mark_division, rebuild_lineage
Simulate        simulate_embryo, simulate_colony

The public names are listed in ``__init__.pyi``, and each is imported when it is first used.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
