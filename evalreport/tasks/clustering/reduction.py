"""What an engine must keep of clusters."""

from evalreport.reading.reduction.fields import Fields
from evalreport.reading.reduction.needs import Needs


def needs(fields: Fields) -> Needs:
    """Keep every class and cluster. Nothing is lost."""
    spec = fields.draft.spec
    for title in (spec.truth, *(model.used[0] for model in spec.models)):
        fields.label(title)
    return Needs()
