import pytest

import pgmext as px
from pgmext.core import Network
from tests.explorer.browsing import serve


@pytest.fixture(scope="package")
def asia():
    with serve("asia") as explorer:
        yield explorer


@pytest.fixture(scope="package")
def awkward():
    """Labels that read as markup, code or an address, with captions, positions and intervals."""
    variables = ["<img src=x onerror=alert(1)>", "a&b=#%'\"\n); 1/0 #", 7]
    states = [["</script>", "__proto__"], ["'''", "\\"], ["young", "middle", "old"]]
    cpds = [[0.3, 0.7], [[0.9, 0.1], [0.2, 0.8]], [[0.6, 0.3, 0.1], [0.1, 0.2, 0.7]]]
    notes = {
        0: px.Annotation(position=(600, 100)),
        1: px.Annotation(caption="<b>Test</b>\nresult", position=(350, 100)),
        2: px.Annotation(caption="Age", position=(100, 100), bounds=(0, 30, 60, 120)),
    }
    return Network(variables, states, [(), (0,), (1,)], cpds, "<i>odd</i>", notes)
