from .auditing import audit as audit
from .diagnosis import doctor as doctor
from .disagreements import Disagreement as Disagreement
from .log import Log as Log
from .network_comparison import compare_networks as compare_networks
from .second_opinions import check_most_probable as check_most_probable
from .second_opinions import check_query as check_query
from .sweep import cross_check as cross_check
