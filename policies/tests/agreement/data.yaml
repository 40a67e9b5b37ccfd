switches: [y, N, on, Off, yes, no, yEs, "no", !!str on, ~, Null]
numbers: [1_000, 0o14, 014, 0x1F, 0b11, 1e3, 1_0.5, .5, +1, 09, 1., !!int "3"]
texts: [1:30, 2001-01-01, _1, 12e456, 1.2.3]
keys: {on: 1, 1.50: 2, twice: 1, twice: 2}
base: &base {p: 1, q: 2}
merged_last: {q: 3, <<: *base}
merged_first: {<<: [*base, {p: 5, r: 1}], q: 3}
closed: [lyon]
