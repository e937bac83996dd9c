from .api.images import info as info
from .api.images import open_image as open_image
from .api.results import export as export
from .api.results import report as report
from .api.results import track as track
from .api.scoring import score as score
from .api.segmenting import agita as agita
from .api.segmenting import mamle as mamle
from .api.segmenting import run_batch as run_batch
from .api.training import confusion as confusion
from .api.training import learn_shape as learn_shape
from .api.training import train as train
from .engine.data.classes import ObjectClass as ObjectClass
from .engine.data.result import Result as Result
from .engine.data.stack import Stack as Stack
from .engine.errors import InputError as InputError
from .engine.lineage.cycles import cell_cycles as cell_cycles
from .engine.training.clicks import Click as Click
from .engine.training.model import Model as Model
from .io.model_file import read_model as read_model
from .io.model_file import write_model as write_model
from .io.results import read_result as read_result
from .io.results import write_result as write_result

__version__: str
