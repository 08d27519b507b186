"""A pgmpy model whose copies keep their annotations."""

from pgmpy.models import DiscreteBayesianNetwork

from pgmext.bridge.annotations import ANNOTATION, STATES


class AnnotatedBayesianNetwork(DiscreteBayesianNetwork):
    """A `DiscreteBayesianNetwork` in all but `copy`, where pgmpy drops node attributes."""

    def copy(self) -> "AnnotatedBayesianNetwork":
        model: AnnotatedBayesianNetwork = super().copy()
        model.__class__ = AnnotatedBayesianNetwork  # pgmpy names its own class there
        for name, node in self.nodes.items():
            model.nodes[name].update({k: node[k] for k in (ANNOTATION, STATES) if k in node})
        return model
