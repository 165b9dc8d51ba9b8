from .assessment import Assessment as Assessment
from .assessment import assess as assess
from .problem import SelectionProblem as SelectionProblem
from .scoring import SubsetScorer as SubsetScorer
from .selector import FeatureSelector as FeatureSelector
from .selector import SelectionWarning as SelectionWarning
