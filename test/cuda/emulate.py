#!/usr/bin/env python3
"""Turns the device IR of a .cu file into IR for the host, for the launcher in Inputs/.

usage: emulate.py DEVICE.ll HOST.ll

No instruction is added or dropped but the calls that report accesses. Address spaces are erased,
and intrinsics become calls of the launcher's functions.
"""

import re
import sys
from pathlib import Path

READ, WRITE, ATOMIC = range(3)
SYMBOL = r'@(?:"[^"]+"|[\w.$]+)'
SECTIONS = {"3": "device_shared", "4": "device_constant"}
LINKAGES = r"(?:(?:dso_local|linkonce_odr|weak_odr|weak|internal|private|hidden|protected) )*"


def split(text):
    """At the commas that no bracket or string encloses."""
    parts, depth = [""], 0
    for token in re.findall(r'"[^"]*"|.', text):
        depth += (token in "([{<") - (token in ")]}>")
        if token == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts if part.strip()]


def leading_type(text):
    depth = 0
    for index, character in enumerate(text):
        depth += (character in "[{<") - (character in "]}>")
        if character == " " and depth == 0:
            return text[:index]
    return text


def size_of(type_name):
    return f"i64 ptrtoint (ptr getelementptr ({type_name}, ptr null, i32 1) to i64)"


def report(pointer, size, alignment, kind):
    pointer = re.sub(
        r" (syncscope\(.*?\)|unordered|monotonic|acquire|release|seq_cst)", "", pointer
    )
    return f"  call void @emulated_access({pointer}, {size}, i64 {alignment}, i32 {kind})"


def reports_for(line):
    if found := re.match(r"\s+(?:\S+ = )?(load|store|atomicrmw|cmpxchg) (.*), align (\d+)", line):
        operation, text, alignment = found.groups()
        is_atomic = text.startswith("atomic ") or operation not in ("load", "store")
        parts = split(re.sub(r"^(atomic |volatile |weak )*", "", text))
        if operation not in ("load", "store"):
            parts = [parts[1], parts[0][parts[0].index("ptr ") :]]
        kind = ATOMIC if is_atomic else READ if operation == "load" else WRITE
        return [report(parts[1], size_of(leading_type(parts[0])), alignment, kind)]
    if found := re.search(r"call void @llvm\.mem(cpy|move|set)[\w.]+\((.*)\)", line):
        to, source, size, _ = split(found[2])
        reads = [] if found[1] == "set" else [report(source, size, 1, READ)]
        return [*reads, report(to, size, 1, WRITE)]
    return []


def without_assembly(line):
    """NVIDIA's code has a few instructions as assembly. Those that Inputs/ lacks end the run."""
    found = re.match(r'(.*call .*?) asm (?:sideeffect )?"(.*?)", "[^"]*"(\(.*\))', line)
    if not found:
        return line
    if special := re.search(r"mov\.u32 \S+ %(laneid|reserved_smem)", found[2]):
        return f"{found[1]} @llvm.nvvm.read.ptx.sreg.{special[1]}{found[3]}"
    name = re.search(r"\b(rcp|rsqrt|ex2|lg2)\.approx(\.ftz)?\.f(32|64) \$0, ?\$1;$", found[2])
    suffix = name and ("f32" if name[1] == "ex2" else {"32": "f", "64": "d"}[name[3]])
    callee = f"llvm.nvvm.{name[1]}.approx{name[2] or ''}.{suffix}" if name else "llvm.trap"
    return f"{found[1]} @{callee}{found[3]}"


class Module:
    def __init__(self, device_ir):
        self.bounds = dict(
            re.findall(r'^attributes (#\d+) .*"nvvm.maxntid"="(\d+)"', device_ir, re.M)
        )
        self.added = []
        self.symbols = []
        self.dynamic_shared = []

    def add_symbol(self, symbol, run, memory, size):
        name, index = symbol.strip('@"'), len(self.symbols)
        self.added.append(f'@name.{index} = private constant [{len(name) + 1} x i8] c"{name}\\00"')
        self.symbols.append(
            f"{{ptr, ptr, ptr, i64}} {{ptr @name.{index}, ptr {run}, ptr {memory}, {size}}}"
        )

    def add_kernel(self, symbol, parameters, bound):
        index, body, arguments, sizes = len(self.symbols), [], [], []
        for i, parameter in enumerate(parameters):
            body.append(f"%slot{i} = getelementptr ptr, ptr %arguments, i64 {i}")
            body.append(f"%at{i} = load ptr, ptr %slot{i}")
            if by_value := re.search(r"byval\((.*?)\) align \d+", parameter):
                arguments.append(f"ptr {by_value[0]} %at{i}")
                sizes.append(size_of(by_value[1]))
                continue
            type_name = leading_type(parameter)
            extension = "".join(re.findall(r" (?:zeroext|signext)", parameter))
            body.append(f"%value{i} = load {type_name}, ptr %at{i}")
            arguments.append(f"{type_name}{extension} %value{i}")
            sizes.append(size_of(type_name))
        sizes.append("i64 0")
        self.added += [
            f"@sizes.{index} = private constant [{len(sizes)} x i64] [{', '.join(sizes)}]",
            f"define internal void @run.{index}(ptr %arguments) {{",
            *body,
            f"call void {symbol}({', '.join(arguments)})",
            "ret void }",
        ]
        self.add_symbol(symbol, f"@run.{index}", f"@sizes.{index}", f"i64 {bound}")

    def variable(self, line):
        found = re.match(rf"({SYMBOL}) = (.*?)\b(global|constant) (.*)", line)
        symbol, prefix, constness, rest = found.groups()
        space = "".join(re.findall(r"addrspace\((\d)\)", prefix))
        if symbol.startswith("@llvm.") or "extern_weak" in prefix:
            return "" if symbol.startswith("@llvm.") else line
        if re.search(r"\bexternal ", prefix) and space == "3":
            self.dynamic_shared.append(symbol)
            return ""
        definition, *details = split(rest)
        alignment = [detail for detail in details if detail.startswith("align")]
        section = SECTIONS.get(space if constness == "global" else "4", "device_global")
        if space in ("1", "4") and "private" not in prefix:
            self.add_symbol(symbol, "null", symbol, size_of(leading_type(definition)))
        parts = [definition, f'section "{section}"', *alignment]
        return f"{symbol} = internal global {', '.join(parts)}"

    def function(self, line):
        if " ptx_kernel " in line:
            found = re.search(rf"({SYMBOL})\((.*)\)[^()]*{{$", line.replace(" comdat", ""))
            group = re.search(r" (#\d+)", line)
            self.add_kernel(found[1], split(found[2]), self.bounds.get(group and group[1], 0))
        line = re.sub(r" ptx_kernel| comdat(\(.*?\))?", "", line)
        return re.sub(f"^define {LINKAGES}", "define internal ", line)

    def translate(self, line):
        if line.startswith(("target ", "$")):
            return []
        if line.startswith("attributes "):
            dropped = r' "[^"]*"(="[^"]*")?| memory\(.*?\)| speculatable| nosync| nocallback'
            return [re.sub(dropped, "", line).replace("{ }", "{ nounwind }")]
        if line.startswith("@"):
            return [self.variable(line)]
        if line.startswith("define "):
            return [self.function(line)]
        return [*reports_for(line), without_assembly(line)]

    def registration(self):
        count = len(self.symbols)
        return [
            f"@symbols = private constant [{count} x {{ptr, ptr, ptr, i64}}]"
            f" [{', '.join(self.symbols)}]",
            "define internal void @register() {",
            f"call void @emulator_add_symbols(ptr @symbols, i64 {count})",
            "ret void }",
            "@llvm.global_ctors = appending global [1 x {i32, ptr, ptr}]"
            " [{i32, ptr, ptr} {i32 101, ptr @register, ptr null}]",
            "declare void @emulator_add_symbols(ptr, i64)",
            "declare void @emulated_access(ptr, i64, i64, i32)",
            "@emulated_dynamic_shared = external global i8",
        ]


def for_host(device_ir):
    module = Module(device_ir)
    lines = [new for line in device_ir.splitlines() for new in module.translate(line)]
    text = "\n".join([*lines, *module.added, *module.registration(), ""])
    for symbol in module.dynamic_shared:
        text = re.sub(re.escape(symbol) + r"(?![\w.$])", "@emulated_dynamic_shared", text)
    text = re.sub(r" addrspace\(\d\)", "", text).replace("addrspacecast", "bitcast")
    text = re.sub(r"@llvm\.nvvm\.([\w.]+)", lambda m: "@nvvm_" + m[1].replace(".", "_"), text)
    text = re.sub(r"@(?:llvm\.)?(__assertfail|trap|malloc|free|vprintf)\(", r"@emulated_\1(", text)
    for name in set(re.findall(r"@(?:nvvm_\w+|emulated_trap)\b", text)):
        text = re.sub(rf"^declare .*{name}\(.*$", "", text, flags=re.M) + f"declare void {name}()\n"
    return text


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(for_host(Path(sys.argv[1]).read_text()))
