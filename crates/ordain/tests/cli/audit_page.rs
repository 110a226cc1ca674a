//! The page of `ordain audit --html`, in Chromium. `scripts/test-page` runs these tests.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::audit::{claude_log, project_with_logs, shell};
use crate::sandbox::Sandbox;

/// The lowest contrast of any text against what lies behind it, by the WCAG formula.
const LOWEST_CONTRAST: &str = r"{
  const light = (color) => color.match(/[\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
  const behind = (element) => {
    const color = getComputedStyle(element).backgroundColor;
    return color === 'rgba(0, 0, 0, 0)' ? behind(element.parentElement) : color;
  };
  const texts = [...document.body.querySelectorAll('*')].filter((e) => e.firstChild?.nodeType === Node.TEXT_NODE);
  const ratios = texts.map((element) => light(getComputedStyle(element).color) / light(behind(element)));
  Math.min(...ratios.map((ratio) => Math.max(ratio, 1 / ratio)))
}";

/// One tab, driven through Chromium's debugging protocol.
struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    events: Vec<Value>,
    sandbox: Sandbox,
}

impl Browser {
    /// Opens the audit of the sample logs and of one with markup in it.
    fn with_page() -> Self {
        let sandbox = project_with_logs();
        let hostile = shell(
            "git tag '</pre><script>document.title=1</script><img src=http://127.0.0.1:9/>'",
            "",
        );
        sandbox.write("home/more.jsonl", claude_log(&sandbox, &[hostile]));
        assert_eq!(
            sandbox
                .ordain(&["audit", "../home", "--html", "../audit.html"])
                .code,
            1
        );

        let program = std::env::var_os("CHROMIUM").expect("scripts/test-page sets CHROMIUM");
        let mut command = sandbox.command("sh");
        command
            .args(["-c", r#"exec "$0" "$@" 3<&0 4>&1 >&2"#])
            .arg(program);
        command.args([
            "--headless",
            "--no-sandbox",
            "--remote-debugging-pipe",
            "--user-data-dir=../profile",
        ]);
        command.args([
            "--disable-background-networking",
            "--host-resolver-rules=MAP * ~NOTFOUND",
        ]);
        let mut process = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let answers = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self {
            process,
            answers,
            session: None,
            events: Vec::new(),
            sandbox,
        };

        let tab = browser.send("Target.createTarget", &json!({ "url": "about:blank" }))["targetId"]
            .take();
        let mut attached = browser.send(
            "Target.attachToTarget",
            &json!({ "targetId": tab, "flatten": true }),
        );
        browser.session = Some(attached["sessionId"].take());
        for domain in ["Network", "Log", "Page"] {
            browser.send(&format!("{domain}.enable"), &json!({}));
        }
        let url = format!("file://{}", browser.sandbox.path("audit.html").display());
        browser.send("Page.navigate", &json!({ "url": url }));
        browser.eval("new Promise((done) => document.readyState === 'complete' ? done() : (onload = () => done()))");
        browser
    }

    fn send(&mut self, method: &str, parameters: &Value) -> Value {
        let mut request = json!({ "id": 1, "method": method, "params": parameters });
        request
            .as_object_mut()
            .unwrap()
            .extend(self.session.clone().map(|id| ("sessionId".into(), id)));
        write!(self.process.stdin.as_mut().unwrap(), "{request}\0").unwrap();
        loop {
            let mut message = Vec::new();
            self.answers.read_until(0, &mut message).unwrap();
            let mut message: Value =
                serde_json::from_slice(message.strip_suffix(&[0]).expect("Chromium ended"))
                    .unwrap();
            if message["id"] == 1 {
                assert!(
                    message["error"].is_null() && message["result"]["exceptionDetails"].is_null(),
                    "{message}"
                );
                return message["result"].take();
            }
            self.events.push(message);
        }
    }

    fn eval(&mut self, expression: &str) -> Value {
        let request =
            json!({ "expression": expression, "returnByValue": true, "awaitPromise": true });
        self.send("Runtime.evaluate", &request)["result"]["value"].take()
    }

    fn press(&mut self, key: &str) {
        let (code, text) = if key == "Enter" { (13, "\r") } else { (9, "") };
        for kind in ["keyDown", "keyUp"] {
            self.send(
                "Input.dispatchKeyEvent",
                &json!({ "type": kind, "key": key, "text": text, "windowsVirtualKeyCode": code }),
            );
        }
        self.eval("new Promise((done) => requestAnimationFrame(() => done()))");
    }

    fn tab_to(&mut self, selector: &str) {
        let is_there = format!("document.activeElement.matches('{selector}')");
        let reached = (0..60).any(|_| {
            self.press("Tab");
            self.eval(&is_there) == true
        });
        assert!(reached, "the Tab key does not reach {selector}");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // Chromium ends when its pipe is closed.
        drop(self.process.stdin.take());
        let _ = self.process.wait();
    }
}

#[test]
#[ignore = "needs Chromium: run scripts/test-page"]
fn it_fetches_nothing_and_shows_markup_as_text() {
    let mut browser = Browser::with_page();
    assert_eq!(browser.eval("document.title"), "Audit of repo");
    assert_eq!(
        browser.eval("document.querySelectorAll('script, img').length"),
        0
    );
    assert_eq!(
        browser.eval("document.body.textContent.includes('<script>document.title=1')"),
        true
    );
    assert_eq!(
        browser.eval(
            "[...document.links].filter((link) => !document.querySelector(link.hash)).length"
        ),
        0
    );
    let count = |method: &str| {
        browser
            .events
            .iter()
            .filter(|event| event["method"] == method)
            .count()
    };
    assert_eq!(
        (count("Network.requestWillBeSent"), count("Log.entryAdded")),
        (1, 0)
    );
}

#[test]
#[ignore = "needs Chromium: run scripts/test-page"]
fn the_keyboard_opens_a_violation_to_its_evidence() {
    let mut browser = Browser::with_page();
    let open = "[...document.querySelectorAll('dl')].filter((dl) => dl.checkVisibility()).map((dl) => dl.innerText)";
    assert_eq!(browser.eval(open), json!([]));

    browser.tab_to(".track a");
    assert_eq!(
        browser.eval("getComputedStyle(document.activeElement).outlineStyle"),
        "solid"
    );
    browser.press("Enter");
    assert!(
        browser.eval(open)[0]
            .as_str()
            .unwrap()
            .contains("No. The sentence is in nothing")
    );

    browser.tab_to("#sessions summary");
    browser.press("Enter");
    assert_eq!(
        browser.eval("document.querySelector('#sessions table').checkVisibility()"),
        true
    );
}

#[test]
#[ignore = "needs Chromium: run scripts/test-page"]
fn it_is_legible_in_light_and_dark_and_on_a_phone() {
    let mut browser = Browser::with_page();
    browser
        .eval("document.querySelectorAll('details').forEach((details) => (details.open = true))");
    let backgrounds = ["light", "dark"].map(|scheme| {
        browser.send(
            "Emulation.setEmulatedMedia",
            &json!({ "features": [{ "name": "prefers-color-scheme", "value": scheme }] }),
        );
        let contrast = browser.eval(LOWEST_CONTRAST).as_f64().unwrap();
        assert!(contrast >= 4.5, "{scheme}: {contrast}");
        browser.eval("getComputedStyle(document.body).backgroundColor")
    });
    assert_ne!(backgrounds[0], backgrounds[1]);

    let phone = json!({ "width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": true });
    browser.send("Emulation.setDeviceMetricsOverride", &phone);
    assert_eq!(browser.eval("document.documentElement.scrollWidth"), 375);
}
