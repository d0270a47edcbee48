"""`guided`: a model of where the guides err chooses sentences, corrects them, and teaches."""

from lightdal.guided.corrector import Corrector as Corrector
from lightdal.guided.corrector import Examples as Examples
from lightdal.guided.saved import load_guided as load_guided
from lightdal.guided.strategy import Guided as Guided

__all__: list[str] = []
