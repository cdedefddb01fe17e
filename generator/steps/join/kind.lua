-- What all joins share. A kind of join is only the fields in which it differs.
local condition = require("steps.join.condition")
local graph = require("graph")
local lists = require("lists")
local options = require("options")
local probe = require("steps.join.probe")

---What `match` makes of several rows that pass the condition.
---@class Match
---@field name string
---@field mode? string         Which of a key's rows the lookup need keep (tn_match_mode).
---@field must_agree? boolean  Rows that differ are a row error.
---@field is_backward? boolean
---@field fans_out? boolean

---@type Match[]
local MATCHES = {
    { name = "one", mode = "TN_MATCH_ONE", must_agree = true },
    { name = "first", mode = "TN_MATCH_FIRST" },
    { name = "last", mode = "TN_MATCH_LAST", is_backward = true },
    { name = "all", fans_out = true },
}

---@type table<string, Option>
local OPTIONS = {
    on = { is = "string", required = true, doc = "The condition that a matching row passes." },
    as = { is = "string", doc = "The name of this use of the flow." },
    match = {
        is = "string",
        choices = lists.pluck(MATCHES, "name"),
        default = "one",
        doc = "What it means when several rows match.",
    },
}

---@class JoinKey
---@field probe Expr   Over the values before the join.
---@field stored Expr  Over the lookup's columns.
---@field nulls_match? boolean

---@class Join: Step
---@field doc string
---@field takes? string[]          Its options, if not all of them.
---@field default_match? string    For a kind that takes no `match`.
---@field keeps_unmatched? boolean  A row with no match goes on, with nulls.
---@field only_tests? boolean  Its lookup's columns are known only in its own condition.
---@field match Match
---@field keys JoinKey[]  The plan takes these, the bounds and `on_load` out of `condition`.
---@field low? JoinKey    stored <= probe
---@field high? JoinKey   stored >= probe
---@field on_load? Expr   What is tested as the lookup is loaded.
local Join = {
    frees_text = true,
    plan = condition.plan,
    emit = probe.emit,
    emit_batch = probe.emit_batch,
    value = probe.value,
    spillable = probe.spillable,
}

---@param name? string
function Join:set_match(name)
    self.match = assert(lists.find(MATCHES, function(match)
        return match.name == name
    end))
    self.fans_out, self.can_fail, self.keys = self.match.fans_out, self.match.must_agree, {}
end

function Join:check(node, scope)
    local context = scope.context
    local given = options.check(node, self.word.options, context.report)
    self.name, self.lookup = given.as or node.name, context.flow(node.name, node.place)
    self:set_match(given.match or self.default_match)
    local is_taken = lists.index_of(scope.qualifiers, self.name)
    if is_taken then
        local message = "'%s' is already in this map; give this use another name with 'as'"
        context.report:error(node.place, message, self.name)
    end
    local own = self.only_tests and scope:copy() or scope
    if self.lookup and not is_taken then
        self.bindings = graph.bindings(self.lookup, self.name, self, self.keeps_unmatched)
        own:add(self.bindings)
    else
        own.incomplete = true
    end
    self.condition = given.on and own:condition(given.on, node.place)
    if self.only_tests then
        local why = "%s only tests for a match, so the columns of '%s' are known only in its 'on'; use left_join"
        scope:withhold(self.bindings, why:format(self.kind, self.name))
    end
end

---@return JoinKey[]  Its keys, then its bounds.
function Join:indexed()
    return lists.extend(lists.extend(lists.extend({}, self.keys), { self.low }), { self.high })
end

function Join:key_exprs()
    return lists.pluck(self:indexed(), "probe")
end

function Join:explain(show)
    local details = lists.map(self:indexed(), function(key)
        local role = key == self.low and "range: %s <= %s"
            or key == self.high and "range: %s >= %s"
            or key.nulls_match and "key: %s is not distinct from %s"
            or "key: %s = %s"
        return role:format(show(key.stored), show(key.probe))
    end)
    local must_scan = self.word.options.on ~= nil and #details == 0
    if must_scan then
        details[1] = ("must scan all of %s for each row: 'on' has no equality or range to index"):format(self.name)
    end
    details[#details + 1] = self.on_load and "loads only: " .. show(self.on_load)
    details[#details + 1] = self.condition and "tests each: " .. show(self.condition)
    local alias = self.name ~= self.lookup.name and " as " .. self.name or ""
    local match = self.word.options.match and ", match " .. self.match.name or ""
    return ("%s %s%s%s"):format(self.kind, self.lookup.name, alias, match), details, must_scan
end

---@param kind table  The fields of a Join in which it differs.
---@return Join
return function(kind)
    kind.word = { doc = kind.doc, named = true, options = {} }
    for _, name in ipairs(kind.takes or lists.keys(OPTIONS)) do
        kind.word.options[name] = OPTIONS[name]
    end
    for name, value in pairs(Join) do
        kind[name] = kind[name] or value
    end
    return kind
end
