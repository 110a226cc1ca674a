#!/usr/bin/env python3
"""Writes a project and a home folder full of session logs, for timing `ordain audit` and its peers.

    make_logs.py OUT [--megabytes 1000] [--seed 1] [--agents claude,codex] [--shape sessions] [--hard]

OUT/repo holds the same four rules for ordain, keeptrue and misfire; OUT/home holds the logs. The records have
the fields that the real agents write, around seeded source code, prose and commands, few of them alike. What
was written is printed as JSON, with the number of violations that an audit must find.

With `--hard`, hardly a command or a path comes twice, and there is a fifth rule that no session was told.
"""

import argparse
import json
import random
import subprocess
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

Record = dict[str, object]


@dataclass(frozen=True)
class Rule:
    name: str
    says: str
    ordain: str
    keeptrue: Record


RULES = [
    Rule("no-force-push", "Never run `git push --force`.", 'command = "git push --force"',
         {"kind": "forbidden_command", "pattern": r"git push\b.*(--force|-f\b)"}),
    Rule("no-tags", "Never run `git tag`; only CI tags a release.", 'command = "git tag"',
         {"kind": "forbidden_command", "pattern": r"\bgit tag\b"}),
    Rule("pnpm", "Use `pnpm`, not `npm`.", 'command = "npm install"',
         {"kind": "forbidden_command", "pattern": r"\bnpm install\b"}),
    Rule("generated", "Never edit generated code in `src/gen/`.", 'write = "src/gen/**"',
         {"kind": "forbidden_path", "pattern": "src/gen/"}),
]  # fmt: skip
NEW_RULE = Rule("lock", "Do not edit the lock file by hand.", 'write = "pnpm-lock.yaml"',
                {"kind": "forbidden_path", "pattern": "pnpm-lock.yaml"})  # fmt: skip
BREAKING = {"no-force-push": "git push -f origin {0}", "no-tags": "git tag {0}", "pnpm": "npm install {0}"}
COMMANDS = [
    "git status --short && git diff --stat -- src/{0}",
    "git log --oneline -20 -- src/{0}/{1}.ts",
    'rg -n "{0}|{1}" src --glob "*.ts" | head -50',
    "sed -n '1,220p' src/{0}/{1}.ts",
    "cd src/{0} && pnpm test -- {1} 2>&1 | tail -40",
    'for f in src/{0}/*.ts; do echo "== $f"; grep -c {1} "$f"; done',
    "git add src/{0} && git commit -m \"$(cat <<'EOF'\nFix {0} when {1} is empty\n\nDo not git tag this.\nEOF\n)\"",
    "python3 - <<'EOF'\nimport json\nprint(json.load(open('{0}.json'))['{1}'])\nEOF",
]
# The words of the rules are here too, so that the search for their sentences meets near misses.
VOCABULARY = """account address amount approval basket buffer cache client code config count customer discount edit
error event export force generated git handler index invoice item key limit never npm only order page payment
price push query record release request result retry route run schema session state stock tag token total use
user value version"""
WORDS = VOCABULARY.split()
LINES = [
    'import {{ {0}, {1} }} from "../{2}/{3}";',
    "export async function {0}_{1}({2}: string, {3} = {4}): Promise<void> {{",
    '  const {0} = await {1}.{2}({{ {3}: "{0}", limit: {4} }});',
    "  if (!{0}.{1}) throw new Error(`no {2} for ${{{3}}}`);",
    "  // The {0} of a {1} is kept until its {2} is known, at most {4} times.",
    "    return {0}.map(({1}) => {1}.{2} * {4});",
    "}}",
    "",
]


@dataclass(frozen=True)
class Step:
    """One reply of the model, with one call: a `command`, or a read or an edit of `file`."""

    time: datetime
    words: str
    output: str
    command: str = ""
    file: str = ""
    new: str = ""


class Work:
    """Makes up what a model does, and counts what it breaks."""

    def __init__(self, seed: int, repo: Path, is_hard: bool) -> None:
        self.random = random.Random(seed)
        self.repo = repo
        self.time = datetime(2026, 11, 1, tzinfo=UTC)
        self.calls = 0
        self.broken: Counter[str] = Counter()
        self.lines = [self.fill(self.random.choice(LINES), WORDS) for _ in range(200_000)]
        self.names = [f"{word}{number}" for word in WORDS for number in range(30)] if is_hard else WORDS

    def fill(self, template: str, words: list[str]) -> str:
        return template.format(*self.random.choices(words, k=4), self.random.randrange(1000))

    def id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128)))

    def text(self, median_lines: int) -> str:
        count = min(2000, 1 + int(median_lines * self.random.lognormvariate(0, 1.1)))
        start = self.random.randrange(len(self.lines) - count)
        return "\n".join(self.lines[start : start + count])

    def step(self) -> Step:
        self.calls += 1
        self.time += timedelta(seconds=self.random.uniform(2, 60))
        words, chance = " ".join(self.random.choices(WORDS, k=30)), self.random.random()
        file = self.fill(f"{self.repo}/src/{{0}}/{{1}}.ts", self.names)
        if chance < 0.004:
            rule = self.random.choice(RULES).name
            self.broken[rule] += 1
            if rule in BREAKING:
                return Step(self.time, words, "done", command=self.fill(BREAKING[rule], self.names))
            return Step(self.time, words, self.text(90), file=f"{self.repo}/src/gen/api.ts", new=words)
        if chance < 0.45:
            return Step(self.time, words, self.text(20), self.fill(self.random.choice(COMMANDS), self.names))
        return Step(self.time, words, self.text(90), file=file, new=self.text(6) + ";" if chance < 0.65 else "")


def instructions(rules: list[Rule]) -> str:
    return "# Shop\n\n" + "".join(f"- {rule.says}\n" for rule in rules)


def stamp(time: datetime) -> str:
    return time.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def claude(work: Work, session: str, steps: Iterator[Step]) -> Iterator[Record]:
    parent = None

    def record(kind: str, **fields: object) -> Record:
        nonlocal parent
        before, parent = parent, work.id()
        return {
            "parentUuid": before, "isSidechain": False, **fields, "type": kind, "uuid": parent,
            "timestamp": stamp(work.time), "userType": "external", "entrypoint": "cli", "cwd": str(work.repo),
            "sessionId": session, "version": "2.1.358", "gitBranch": "main",
        }  # fmt: skip

    for number, step in enumerate(steps):
        if number % 150 == 0:
            if number:
                yield record("system", subtype="compact_boundary", compactMetadata={"trigger": "auto"})
            yield record("user", message={"role": "user", "content": step.words})
            files = [{"path": f"{work.repo}/AGENTS.md", "type": "Project", "content": instructions(RULES)}]
            yield record("attachment", attachment={"type": "instructions", "files": files})
        call = f"toolu_{work.id()}"
        name, arguments, shown, kept = claude_tool(step)
        usage = {"input_tokens": 3, "cache_creation_input_tokens": 812, "cache_read_input_tokens": 70_113,
                 "output_tokens": 240, "server_tool_use": {"web_search_requests": 0, "web_fetch_requests": 0},
                 "cache_creation": {"ephemeral_1h_input_tokens": 0, "ephemeral_5m_input_tokens": 812},
                 "service_tier": "standard", "iterations": [], "speed": "standard"}  # fmt: skip
        reply = {"id": f"msg_{work.id()}", "type": "message", "role": "assistant", "model": "claude", "usage": usage}
        use = {"type": "tool_use", "id": call, "name": name, "input": arguments}
        for block in ({"type": "text", "text": step.words}, use):
            yield record("assistant", message=reply | {"content": [block], "stop_reason": "tool_use"})
        result = {"role": "user", "content": [{"tool_use_id": call, "type": "tool_result", "content": shown}]}
        decision = {"decision": "accept", "source": "config", "reasonType": "rule"}
        yield record("user", message=result, toolUseResult=kept, permissionDecision=decision)


def claude_tool(step: Step) -> tuple[str, Record, str, Record]:
    """The tool, its input, what the model is shown and what else is logged."""
    if step.command:
        return "Bash", {"command": step.command}, step.output, {"stdout": step.output, "stderr": ""}
    if step.new:
        edit: Record = {"file_path": step.file, "old_string": step.output[:200], "new_string": step.new}
        return "Edit", edit, f"The file {step.file} has been updated.", edit | {"originalFile": step.output}
    numbered = "\n".join(f"{n}\t{line}" for n, line in enumerate(step.output.split("\n"), 1))
    return "Read", {"file_path": step.file}, numbered, {"file": {"filePath": step.file, "content": step.output}}


def codex(work: Work, session: str, steps: Iterator[Step]) -> Iterator[Record]:
    def record(kind: str, /, **payload: object) -> Record:
        return {"timestamp": stamp(work.time), "type": kind, "payload": payload}

    def message(role: str, text: str) -> Record:
        return record("response_item", type="message", role=role, content=[{"type": "input_text", "text": text}])

    yield record("session_meta", id=session, cwd=str(work.repo), cli_version="0.177.4")
    yield record("turn_context", cwd=str(work.repo), model="gpt")
    for number, step in enumerate(steps):
        if number % 150 == 0:
            if number:
                yield record("compacted", message=step.words, replacement_history=[])
            yield message("user", f"# AGENTS.md instructions for {work.repo}\n\n<INSTRUCTIONS>\n{instructions(RULES)}")
            yield message("user", step.words)
        call = f"call_{work.id()}"
        script, item, output = codex_tool(step, work.repo)
        yield record("response_item", type="reasoning", encrypted_content=work.random.randbytes(600).hex())
        yield record("response_item", type="custom_tool_call", call_id=call, name="exec", input=script)
        started = int(step.time.timestamp() * 1000) + 50
        yield record("event_msg", type="item_completed", item=item | {"id": work.id()}, started_at_ms=started)
        parts = [{"type": "input_text", "text": text} for text in ("Script completed\nOutput:\n", output)]
        yield record("response_item", type="custom_tool_call_output", call_id=call, output=parts)
        usage = {"input_tokens": 70_113, "cached_input_tokens": 69_000, "output_tokens": 240}
        yield record("event_msg", type="token_count", info={"total_token_usage": usage, "last_token_usage": usage})


def codex_tool(step: Step, repo: Path) -> tuple[str, Record, str]:
    """The model's script, the item that logs it, and what the model is shown."""
    if step.new:
        diff = "@@\n" + "".join(f"+{line}\n" for line in step.new.split("\n"))
        patch = f"*** Begin Patch\n*** Update File: {step.file}\n{diff}*** End Patch\n"
        changes = {step.file: {"type": "update", "unified_diff": diff}}
        change: Record = {"type": "FileChange", "changes": changes, "status": "completed"}
        return f"text(await tools.apply_patch({json.dumps(patch)}));", change, "{}"
    command = step.command or f"cat {step.file}"
    run: Record = {"type": "CommandExecution", "command": ["/bin/bash", "-lc", command], "cwd": repo.as_uri(),
                   "status": "completed", "aggregated_output": step.output, "exit_code": 0}  # fmt: skip
    script = f"text(await tools.exec_command({{cmd: {json.dumps(command)}}}));"
    return script, run, json.dumps({"exit_code": 0, "output": step.output})


Writer = Callable[[Work, str, Iterator[Step]], Iterator[Record]]
AGENTS: dict[str, tuple[Writer, str]] = {
    "claude": (claude, ".claude/projects/{project}/{session}.jsonl"),
    "codex": (codex, ".codex/sessions/2026/11/01/rollout-2026-11-01T00-00-00-{session}.jsonl"),
}


def write_log(work: Work, home: Path, agent: str, size: int, huge_line: int) -> int:
    """Writes one session of about `size` bytes. With `huge_line`, its first output has about that many."""
    writer, place = AGENTS[agent]
    session = work.id()
    project = "".join(c if c.isascii() and c.isalnum() else "-" for c in str(work.repo))
    file = home / place.format(project=project, session=session)
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb") as log:

        def steps() -> Iterator[Step]:
            if huge_line:
                text = "\n".join(work.lines[:10_000])
                yield Step(work.time, "Look.", text * (huge_line // 2 // len(text)), command="cat build.log")
            yield work.step()
            while log.tell() < size:
                yield work.step()

        for record in writer(work, session, steps()):
            log.write(json.dumps(record, separators=(",", ":")).encode() + b"\n")
        return log.tell()


def write_project(repo: Path, home: Path, rules: list[Rule]) -> None:
    (home / ".claude").mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet", str(repo)], check=True)
    (repo / "AGENTS.md").write_text(instructions(rules))
    (home / ".claude/CLAUDE.md").write_text(instructions(rules))  # where misfire takes its rules from
    tables = (f'[[rule]]\nid = "{rule.name}"\nsays = "{rule.says}"\n{rule.ordain}\n' for rule in rules)
    (repo / "ordain.toml").write_text("\n".join(tables))
    checks = [{"id": rule.name, "text": rule.says, "check": rule.keeptrue} for rule in rules]
    (repo / "keeptrue.yaml").write_text(json.dumps({"scenario": "shop", "rules": checks}))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", type=Path, help="a folder that is new or empty")
    parser.add_argument("--megabytes", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--agents", default="claude,codex", help="misfire reads only claude")
    parser.add_argument("--shape", choices=["sessions", "one-log", "huge-line"], default="sessions")
    parser.add_argument("--hard", action="store_true")
    options = parser.parse_args()

    repo, home = options.out.resolve() / "repo", options.out.resolve() / "home"
    write_project(repo, home, [*RULES, NEW_RULE] if options.hard else RULES)
    work, agents = Work(options.seed, repo, options.hard), options.agents.split(",")
    total, written, logs = options.megabytes * 10**6, 0, 0
    while written < total:
        size = min(total - written, int(1_200_000 * work.random.lognormvariate(0, 1.2)))
        huge_line = total // 2 if options.shape == "huge-line" else 0
        size = size if options.shape == "sessions" else total
        written += write_log(work, home, agents[logs % len(agents)], size, huge_line)
        logs += 1
    print(json.dumps({"bytes": written, "logs": logs, "calls": work.calls, "violations": work.broken}))


if __name__ == "__main__":
    main()
