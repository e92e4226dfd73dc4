"""Drivers that give the replies of a script. A test's `given` says which, as `script`.

A reply has the fields of the adapter protocol. With `sent`, it is flipped unless the call's one
input is that. With `as_text`, Rust and Java observe lists and records as JSON text, like C.
"""

import json
import re
from typing import Any

Reply = dict[str, Any]
Scripts = list[list[Reply]]

#: Each action's name in a driver, with the name of its one input.
ACTIONS = {"inc": "", "light": "l", "open": "", "close_action": "a", "accounts": "", "claim": ""}
ACTIONS |= {"step_action": "x", "decide": "size"}

PYTHON = """
class Driver:
    def reset(self, given): self.left, self.last = list(SCRIPTS[given["script"]]), {}
    def observe(self): return self.last.get("observed", {})
    def close(self): pass
    def __getattr__(self, _): return self.answer
    def answer(self, sent=None):
        self.last = reply = self.left.pop(0)
        return reply if reply.get("sent", str(sent)) == str(sent) else not reply["accepted"]
"""
JAVASCRIPT = """
export class Driver {
  reset(given) { this.left = [...SCRIPTS[given.script]]; }
  observe() { return this.last?.observed ?? {}; }
  close() {}
  async answer(sent) {
    await new Promise((done) => setTimeout(done, 2));
    const reply = (this.last = this.left.shift());
    return (reply.sent ?? `${sent}`) === `${sent}` ? reply : !reply.accepted;
  }
"""
JAVA = """import java.util.*;
@SuppressWarnings("unchecked")
class SuiteDriver {
    Iterator<Object> left;
    Map<String, Object> last = map();
    static List<Object> list(Object... items) { return Arrays.asList(items); }
    static Map<String, Object> map(Object... all) {
        Map<String, Object> map = new HashMap<>();
        for (int i = 0; i < all.length; i += 2) map.put((String) all[i], all[i + 1]);
        return map;
    }
    void reset(Map<String, Object> given) {
        left = ((List<Object>) SCRIPTS.get(((Long) given.get("script")).intValue())).iterator();
    }
    Map<String, Object> observe() {
        return (Map<String, Object>) last.getOrDefault("observed", map());
    }
    void close() {}
    Object answer(Object... sent) {
        last = (Map<String, Object>) left.next();
        boolean fits = !last.containsKey("sent") || last.get("sent").equals("" + sent[0]);
        return fits ? last : (Object) !(Boolean) last.get("accepted");
    }
"""
RUST = """use super::*;
pub struct Driver(Vec<Values>, Values);
impl Driver {
    pub fn reset(given: &Values) -> Self {
        let Value::Integer(script) = given["script"] else { panic!() };
        Self(scripts().remove(script as usize), Values::new())
    }
    pub fn observe(&mut self) -> Values {
        match self.1.get("observed") { Some(Value::Map(all)) => all.clone(), _ => Values::new() }
    }
    fn answer(&mut self, sent: String) -> Value {
        self.1 = self.0.remove(0);
        let fits = self.1.get("sent").is_none_or(|wanted| *wanted == sent.into());
        if fits { self.1.clone().into() } else { (self.1["accepted"] == false.into()).into() }
    }
"""


def typed(value: Any, target: str) -> str:
    """A literal of Rust or Java."""
    is_java = target == "junit5"
    if isinstance(value, dict):
        if value.get("as_text"):
            texts = {k: json.dumps(v) for k, v in value["observed"].items() if is_nested(v)}
            value = {**value, "observed": value["observed"] | texts}
        arrow = ", " if is_java else " => "
        parts = ", ".join(json.dumps(k) + arrow + typed(v, target) for k, v in value.items())
        return f"map({parts})" if is_java else f"values![{parts}]"
    if isinstance(value, list):
        parts = ", ".join(typed(item, target) for item in value)
        return f"list({parts})" if is_java else f"list![{parts}]"
    if value is None:
        return "null" if is_java else "()"
    return json.dumps(value) + ("L" if is_java and type(value) is int else "")


def is_nested(value: Any) -> bool:
    return isinstance(value, list | dict)


def c_driver(scripts: Scripts, tests: str) -> str:
    """`tests` is the exported file, which says what fields there are."""
    fields = re.findall(r"(?m)^    (\w[\w ]*?) ?(\*?)(\w+); /\* (\S+) \*/", tests)

    def setting(name: str, value: Any) -> str:
        for _, pointer, field, _ in (field for field in fields if field[3] == name):
            text = value if isinstance(value, str) else json.dumps(value)
            return f"now->{field} = {json.dumps(text) if pointer else text};"
        return ""

    code = "static int script, call;\nstatic void driver_reset(const struct values *given) {"
    code += "script = given->script; call = 0; }\n"
    code += "static bool answer(struct values *now, const char *sent) {\n"
    inputs = {"script", "a", "j", *ACTIONS.values()}
    code += " ".join(f"UNOBSERVED({field[2]});" for field in fields if field[3] not in inputs)
    code += "\nswitch (script * 100 + call++) {\n"
    for number, script in enumerate(scripts):
        for call, reply in enumerate(script):
            values = reply.get("observed", {}) | reply.get("chosen", {})
            code += f"case {number * 100 + call}: " + " ".join(
                map(setting, values, values.values())
            )
            if "refusal" in reply:
                code += f' now->refused_with = "{reply["refusal"]}";'
            fits = f'!strcmp(sent, "{reply["sent"]}")' if "sent" in reply else "1"
            code += f" return ({fits}) == {int(reply['accepted'])};\n"
    code += "} abort(); }\n"
    for action, name in ACTIONS.items():
        sent = {"l": "now->l", "a": "now->a"}.get(name, "sent")
        write = 'sprintf(sent, "%lld", now->x);' if name == "x" else ""
        if f"driver_{action}(" in tests:
            code += f"static bool driver_{action}(const struct values *old, struct values *now) {{"
            code += f'char sent[32] = ""; (void)old; (void)sent; {write}'
            code += f" return answer(now, {sent}); }}\n"
    return code


def driver(target: str, scripts: Scripts) -> tuple[str, str]:
    """The file's name and its text, for any target but C."""
    camel = [re.sub(r"_(.)", lambda found: found[1].upper(), action) for action in ACTIONS]
    if target == "pytest":
        return "suite_driver.py", f"SCRIPTS = {scripts!r}\n{PYTHON}"
    if target == "vitest":
        data = re.sub(r"(?<= )(\d{17,})\b", r"\1n", json.dumps(scripts))
        methods = "".join(f"  {name}(sent) {{ return this.answer(sent); }}\n" for name in camel)
        return "suite_driver.mjs", f"const SCRIPTS = {data};{JAVASCRIPT}{methods}}}"
    if target == "junit5":
        methods = "".join(f"Object {name}(Object... s) {{ return answer(s); }}\n" for name in camel)
        data = f"static final List<Object> SCRIPTS = {typed(scripts, target)};\n"
        return "SuiteDriver.java", f"{JAVA}{data}{methods}}}"
    methods = ""
    for action, name in ACTIONS.items():
        kind = "i64" if name in ("x", "size") else "&str"
        parameter, sent = (f", sent: {kind}", "sent") if name else ("", '""')
        methods += f"pub fn {action}(&mut self{parameter}) -> Value {{"
        methods += f" self.answer({sent}.to_string()) }}\n"
    rows = (", ".join(typed(reply, target) for reply in script) for script in scripts)
    data = (
        "fn scripts() -> Vec<Vec<Values>> { vec![" + ", ".join(f"vec![{r}]" for r in rows) + "] }"
    )
    return "suite_driver/mod.rs", f"{RUST}{methods}}}\n{data}"
