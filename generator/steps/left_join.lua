return require("steps.join.kind")({ doc = "A row with no match goes on, with nulls.", keeps_unmatched = true })
