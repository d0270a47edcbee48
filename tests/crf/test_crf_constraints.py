import itertools
import re

import numpy as np
import pytest

from lightdal.crf.constraints import allowed
from lightdal.errors import InputError

GRAMMARS = {
    "iob2": ("BI", r"(O;|B([^;]*);(I\2;)*)*"),
    "bioes": ("BIES", r"(O;|S[^;]*;|B([^;]*);(I\2;)*E\2;)*"),
    "bilou": ("BILU", r"(O;|U[^;]*;|B([^;]*);(I\2;)*L\2;)*"),
}


@pytest.mark.parametrize("scheme", GRAMMARS)
@pytest.mark.parametrize("types", [["-A", "-A-B"], [""]])
def test_the_allowed_paths_are_the_schemes_grammar(scheme, types):
    prefixes, grammar = GRAMMARS[scheme]
    tags = ["O", *(prefix + name for name in types for prefix in prefixes)]
    transitions, start, end = allowed(tags, scheme)
    for path in (p for n in (1, 2, 3) for p in itertools.product(range(len(tags)), repeat=n)):
        found = start[path[0]] and end[path[-1]] and transitions[path[:-1], path[1:]].all()
        assert found == bool(re.fullmatch(grammar, "".join(f"{tags[i]};" for i in path))), path


@pytest.mark.parametrize("tag", ["ORG", "S-PER", "", "-", "BI", "B_PER"])
def test_a_tag_of_another_scheme_is_named(tag):
    with pytest.raises(InputError, match=f"tag '{tag}' is not iob2"):
        allowed(["O", tag], "iob2")


@pytest.mark.parametrize(
    ("name", "scheme"),
    [("BIO", "iob2"), ("iobes", "bioes"), ("BILUO", "bilou"), ("bioul", "bilou")],
)
@pytest.mark.parametrize("special", ["<pad>", "[CLS]", "PAD", "@@PADDING@@"])
def test_schemes_have_other_names_and_a_special_tag_stands_for_o(name, scheme, special):
    tags = ["O", *(f"{prefix}-A" for prefix in GRAMMARS[scheme][0])]
    np.testing.assert_equal(allowed([special, *tags], name), allowed(["O", *tags], scheme))


def test_a_scheme_that_is_no_name_is_refused():
    with pytest.raises(InputError, match="choose from iob2"):
        allowed(["O", "B-X"], object)
