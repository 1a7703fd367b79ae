"""Lists the public items of the Rust crates and the Go packages, one a line, as their own
documentation tools show them. Run it to rewrite the baselines in tests/abi.

Rustdoc's pages are read, and not its JSON, because only the pages come from a stable toolchain.
"""

import html
import re
import shutil
import tomllib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cargo
from baselines import write
from capi import ROOT
from consumers import run

# In the order of a page: each section's name, and the declarations in it.
RUSTDOC_PARTS = re.compile(
    r'<h2 id="(?P<section>[^"]+)" class="[^"]*section-header'
    r'|<h3 class="code-header">(?P<block>.*?)</h3>'
    r'|<h4 class="code-header">(?P<member>.*?)</h4>'
    r'|<span id="structfield\.[^>]*>.*?<code>(?P<field>.*?)</code>',
    re.S,
)
# To add to one of these breaks a literal, a `match` or an `impl`, unless the item forbids those.
CLOSED_SECTIONS = ("fields", "variants", "required-")


def plain(markup: str) -> str:
    """One line, however the declaration was wrapped."""
    markup = re.sub(r'<a href="#" class="tooltip".*?</a>|<summary.*?</summary>', "", markup)
    text = html.unescape(re.sub(r"<[^>]+>", "", re.sub(r"</?div[^>]*>", " ", markup)))
    text = " ".join(text.split()).removesuffix(",")
    return re.sub(r"(?<=\() |, (?=\))", "", text)


def rust_item(path: str, page: str) -> Iterator[str]:
    declared = re.search(r'<pre class="rust item-decl">(.*?)</pre>', page, re.S)
    assert declared, f"the page of {path} has no declaration"
    whole = plain(declared[1])
    head = whole.replace("(/* private fields */)", "").removesuffix(";")
    if re.search(r"\bpub (struct|enum|trait) ", head):
        head = head.partition("{")[0].strip().removesuffix(",")
    # tests/abi/c.txt has the values, and leaves out those of the version.
    yield f"{path}: {head.partition(' = ')[0] if head.startswith('pub const ') else head}"
    if head.startswith("pub type "):
        return

    section, block, closed_members = "", "", 0
    for part in RUSTDOC_PARTS.finditer(page):
        kind = str(part.lastgroup)
        text = plain(part[kind])
        if kind == "section":
            section = text
        elif section.startswith((*CLOSED_SECTIONS, "provided-")):
            closed_members += section.startswith(CLOSED_SECTIONS)
            yield f"{path}: has {text}"
        elif section == "synthetic-implementations":
            yield from (f"{path}: is {name}" for name in re.findall(r" (Send|Sync) for ", text))
        elif section == "implementations":
            block = text if kind == "block" else block
            yield from [f"{path}: {text} in {block}"] * (kind == "member")
        elif section in ("trait-implementations", "implementors", "foreign-impls"):
            if kind == "block" and not re.search(r" (Drop|StructuralPartialEq) for ", text):
                block = text
                yield text
            elif text.startswith("type "):
                yield f"{block}: {text}"
    # In these crates, each trait that has a supertrait is sealed.
    if closed_members and not re.search(r"non_exhaustive|private fields|trait [\w<>]+:", whole):
        yield f"{path}: needs exactly {closed_members} of those"


def rust_crate(name: str, *flags: str) -> set[str]:
    """A warning of rustdoc's, such as a broken link, is an error."""
    folder = cargo.TARGET / "doc" / name.replace("-", "_")
    shutil.rmtree(folder, ignore_errors=True)  # It may hold the pages for other features.
    manifest = cargo.WORKSPACE / name / "Cargo.toml"
    command = ["cargo", "doc", "--locked", "--no-deps", f"--manifest-path={manifest}", *flags]
    cargo.run(*command, "--features=system", RUSTDOCFLAGS="-D warnings", **cargo.installed())

    front = (folder / "index.html").read_text()
    lines = {f"{name}: {plain(use)}" for use in re.findall(r"<code>(pub use .*?)</code>", front)}
    features = tomllib.loads(manifest.read_text())["features"]
    lines.update(f"{name}: feature {feature}" for feature in features)
    lines.update(f"{name}: default feature {feature}" for feature in features["default"])
    items = re.findall(r'<li><a href="([^"#]+)">([^<]+)</a>', (folder / "all.html").read_text())
    for link, path in items:
        lines.update(rust_item(path, (folder / link).read_text()))
    return lines


def rust_conversions() -> set[str]:
    return rust_crate("rushlight", "--features=faer,nalgebra,ndarray") - rust_crate("rushlight")


def go_package(package: str, documentation: str) -> Iterator[str]:
    """Declarations start a line, their members start with a tab, and prose with spaces."""
    _, *sections = re.split(r"^(?:CONSTANTS|VARIABLES|FUNCTIONS|TYPES)$", documentation, flags=re.M)
    declared = r"^((?:func|type|const|var)\b.*?)(?: [{(]\n((?:\t.*\n|\n)*)[})])?$"
    for head, body in re.findall(declared, "".join(sections), re.M):
        lines = (" ".join(line.partition("//")[0].split()) for line in body.splitlines())
        members = [line for line in lines if line]
        if head.endswith(" struct") and "// Has unexported fields" in body:
            yield f"{package}: {head} may grow"
        elif head not in ("const", "var"):
            # To add to an interface, or to a struct that allows unkeyed literals, is to change it.
            yield f"{package}: {head}" + f" {{ {'; '.join(members)} }}" * bool(members)
            continue
        yield from (f"{package}: {head} {member}" for member in members)


def go_packages() -> set[str]:
    folders = {path.parent.relative_to(ROOT) for path in (ROOT / "bindings/go").rglob("*.go")}
    public = [folder for folder in folders if not {"internal", "examples"} & set(folder.parts)]
    lines: set[str] = set()
    for folder in [Path("capi"), *public]:
        lines.update(go_package(folder.name, run("go", "doc", "-all", f"./{folder}")))
    return lines


# By the name of the baseline.
INTERFACES: dict[str, Callable[[], set[str]]] = {
    "go.txt": go_packages,
    "rust.txt": partial(rust_crate, "rushlight"),
    "rust-sys.txt": partial(rust_crate, "rushlight-sys"),
    "rust-mpi.txt": partial(rust_crate, "rushlight-mpi"),
    "rust-conversions.txt": rust_conversions,
}

if __name__ == "__main__":
    for baseline, interface in INTERFACES.items():
        write(sorted(interface()), baseline)
