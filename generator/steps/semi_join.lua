return require("steps.join.kind")({
    doc = "A row that has a match goes on, once. Any other leaves as unmatched.",
    takes = { "on", "as" },
    default_match = "first",
    leaves_as = "unmatched",
    only_tests = true,
})
