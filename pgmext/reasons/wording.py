from pgmext.reasons.reporting import Summarised as Summarised
