"""The entry point, which spaCy imports for every pipeline, whether or not it uses a tagger."""

from spacy.language import Language, PipeCallable


@Language.factory(
    "lightdal",
    default_config={"tagger": None, "min_confidence": 0.0, "overwrite": False},
    assigns=["doc.ents", "token.ent_iob", "token.ent_type"],
)
def make_component(
    nlp: Language, name: str, tagger: str | None, min_confidence: float, overwrite: bool
) -> PipeCallable:
    """`nlp.add_pipe("lightdal", config={"tagger": DIR})` sets `doc.ents` and `ent._.confidence`.

    A tagger of parts of speech sets `token.tag_` and `token._.confidence`, and `token.pos_` for
    the universal tags. What earlier components have set stays, unless `overwrite` is true.
    """
    from lightdal.takeaway.spacy_component import Component

    return Component(tagger, nlp.lang, min_confidence, overwrite)
