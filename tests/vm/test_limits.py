"""Budgets, and VMs whose guests have met a limit. See limits.c."""

import harness

GUEST = """
import std.hash
import std.math

pub fn three() -> int { int(math.pi) }

// Each kind of work, after the steps that it should cost at least.
let size = 64000
let text = "a".repeat(size)
let twin = "a".repeat(size)
let zeros = "0".repeat(size)
let bytes = text.to_bytes()
let items = List.filled(size / 8, 0)
let blanks = List.filled(size / 8, "")
let brief = "a".repeat(4000)
let numbered = List.make(1000, |i| (i, i)).to_map()
let kinds: [(int, fn())] = [
    (1000, || print(text)),
    (1000, || eprint(text)),
    (1000, || keep(text + "b")),
    (1000, || keep(text == twin)),
    (1000, || keep(text < twin)),
    (1000, || keep(text.contains("b"))),
    (1000, || keep(text.find_last("b"))),
    (3000, || keep(brief.find_last("aba"))),
    (1000, || keep(text.count("a"))),
    (2000, || keep(brief.count("aa"))),
    (1000, || keep(text.split("b"))),
    (1000, || keep(text.lines())),
    (1000, || keep(text.words())),
    (1000, || keep(text.is_utf8())),
    (1000, || keep(text.upper())),
    (1000, || keep(numbered.copy())),
    (1000, || keep(text.starts_with(twin))),
    (1000, || keep(text.replace(twin, ""))),
    (1000, || keep([text: 1])),
    (1000, || keep(zeros.to_int())),
    (1000, || keep(zeros.to_float())),
    (1000, || keep(bytes.to_string())),
    (1000, || keep(Bytes.filled(size, 0))),
    (1000, || keep(hash.xxh3(text))),
    (1000, || keep(items.copy())),
    (1000, || { items.insert(0, 0); keep(items.pop()) }),
    (1000, || keep(blanks.join(""))),
    (30, || keep(str(0.1 + float(owed)))),
    (500, || keep(str(1.2345e300))),
    (500, || keep("1.2345e-300".to_float())),
]
var owed = 0

fn keep<T>(value: T) { }
pub fn kind_count() -> int { kinds.len() }
pub fn toil(kind: int) {
    while true {
        kinds[kind].1()
        owed += kinds[kind].0
    }
}
pub fn take_owed() -> int {
    defer { owed = 0 }
    owed
}

let words: [string] = []
let table = Map<string, string>()
var serial = 0

pub fn rearrange() {
    while true {
        serial += 1
        let word = str(serial)
        words.extend([word, word])
        words.insert(0, word)
        words.pop()
        words.remove(0)
        if words.len() > 9 { words.clear() }
        table[word] = word
        if table.len() > 20 { table.remove(table.keys()[0]) }
    }
}

pub fn inspect() -> int {
    let found = table.keys().count(|key| table.get(key) == Some(key))
    table.has(str(serial))
    if words.all(|word| word.len() > 0) && found == table.len() { 1 } else { 0 }
}

record Link { text: string, next: Link? }

pub fn hog_chain() {
    var chain = Link("", None)
    while true { chain = Link(str(chain.text.len()), Some(chain)) }
}
pub fn hog_list() {
    let all = [0]
    while true { all.push(0) }
}
pub fn hog_text() {
    let all = [""]
    while true { all.push(text.repeat(20)) }
}
pub fn hog_map() {
    let all = [0: 0]
    while true { all[all.len()] = 0 }
}
pub fn dive() -> int { dive() + 1 }
pub fn churn(rounds: int) -> int { List.make(rounds, |i| Link(str(i), None)).len() }

var hoarded = ([""], [0])
pub fn hoard(count: int) -> int {
    hoarded = (List.make(count, |i| "${i:50}"), List.filled(count * 10, 0))
    hoarded.0.len()
}

// Stores young objects of many sizes in old ones, then counts those that are damaged.
let web = List.make(3000, |i| Link(str(i), None))
pub fn weave(rounds: int) -> int {
    for round in 0..rounds {
        let at = round * 7 % web.len()
        web[at] = Link(str(at), Some(Link(" ".repeat(if round % 97 == 0 { 2000 } else { round % 200 }), None)))
    }
    web.enumerate().count(|pair| pair.1.text != str(pair.0) || (pair.1.next ?? Link("", None)).text.trim() != "")
}

fn fork<T>(value: T, depth: int) {
    if depth > 0 {
        fork([value], depth - 1)
        fork(|| value, depth - 1)
    }
}
pub fn explode() { fork(0, 20) }
"""

COUNTER = """
record Count { var value: int, unit: string }
let count = Count(0, "x")
pub fn next() -> int {
    count.value += count.unit.len()
    count.value
}
"""


class Limits(harness.Case):
    targets = (harness.NATIVE, "linux-powerpc")

    def check(self, case, modes=("jit", "no-jit")):
        self.call("langc", "-c", self.write("guest.src", GUEST), self.write("counter.src", COUNTER), on=harness.native)
        for mode in modes:
            self.call("tests/vm/limits", case, mode)

    def test_work_is_charged_by_size(self):
        self.check("charges")

    def test_an_ended_call_leaves_lists_and_maps_whole(self):
        self.check("ending")

    def test_a_budget_does_not_cut_short_the_initialisers_of_the_library(self):
        self.check("library", ["no-jit"])

    def test_calls_go_on_after_the_heap_or_the_stack_is_full(self):
        self.check("heap")

    def test_calls_go_on_after_too_many_instances(self):
        self.check("instances", ["no-jit"])

    def test_calls_go_on_after_the_allocator_refuses_the_collector(self):
        self.check("allocator")

    def test_memory_goes_back_to_the_allocator(self):
        self.check("returning", ["jit"])

    def test_vms_can_share_a_program(self):
        self.check("sharing", ["no-jit"])
