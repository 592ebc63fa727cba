-- Mappings and hooks run in syncline's sandbox, which adds these names to Lua's.
std = "lua54"
max_line_length = 120
read_globals = {
    "null", "settings", "sourcedoc",
    "decimal", "round", "prices", "split_name", "join_name", "split_address", "join_address", "country",
    "date", "format_date", "now", "map", "filter", "reduce", "sum", "join", "split", "trim", "lower", "upper",
}
globals = { "targetdoc" }
