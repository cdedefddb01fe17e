return require("steps.join.kind")({ doc = "A row with no match leaves as unmatched.", leaves_as = "unmatched" })
