//! Drives a headless Chromium through its DevTools pipe: JSON messages, each ended by a zero byte.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
                     --disable-background-networking --disable-component-update --disable-sync --window-size=1280,900";

pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    /// The errors that pages raised or logged, refusals by their security policy included.
    pub errors: Vec<String>,
    _profile: TempDir,
}

impl Browser {
    /// `CHROMIUM` names the program, if it is not `chromium`.
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        // Chromium reads descriptor 3 and writes 4.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec timeout 300 "${CHROMIUM:-chromium}" "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1"#, "sh"])
            .args(FLAGS.split(' '))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(rustix::process::geteuid().is_root().then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser = Self { process, replies, session: None, errors: Vec::new(), _profile: profile };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let attached =
            browser.call("Target.attachToTarget", json!({ "targetId": target["targetId"], "flatten": true }));
        browser.session = Some(attached["sessionId"].clone());
        for domain in ["Page", "Runtime", "Log"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser
    }

    pub fn open(&mut self, page: &Path) {
        self.visit(&format!("file://{}", page.display()));
    }

    pub fn visit(&mut self, address: &str) {
        self.send("Page.navigate", json!({ "url": address }));
        let (mut answered, mut arrived) = (false, false);
        loop {
            let message = self.receive();
            answered |= message["id"] == 1;
            arrived |= message["params"]["frame"]["url"].as_str().is_some_and(|url| url.starts_with(&address[..4]));
            if answered && arrived && message["method"] == "Page.loadEventFired" {
                return;
            }
        }
    }

    /// The value of an expression, once the page has dealt with the events so far.
    pub fn eval(&mut self, expression: &str) -> Value {
        let settled =
            format!("new Promise(done => requestAnimationFrame(() => setTimeout(done))).then(() => ({expression}))");
        let reply = self
            .call("Runtime.evaluate", json!({ "expression": settled, "awaitPromise": true, "returnByValue": true }));
        assert!(reply["exceptionDetails"].is_null(), "{expression}: {reply}");
        reply["result"]["value"].clone()
    }

    /// For what comes later than the next frame, such as a move in the history. Panics after ten seconds.
    pub fn wait_for(&mut self, condition: &str) {
        let deadline = Instant::now() + Duration::from_secs(10);
        while self.eval(condition) != true {
            assert!(Instant::now() < deadline, "still not {condition}");
        }
    }

    /// The text of each visible element that matches.
    pub fn texts(&mut self, selector: &str) -> Vec<String> {
        let all = format!("[...document.querySelectorAll({selector:?})].filter(one => one.checkVisibility())");
        serde_json::from_value(self.eval(&format!("{all}.map(one => one.textContent.trim())"))).unwrap()
    }

    /// With the mouse, so that an element which is covered or off the page fails.
    pub fn click(&mut self, selector: &str) {
        let element = format!("document.querySelector({selector:?})");
        self.eval(&format!("{element}.scrollIntoView({{ block: 'center' }})"));
        let at = self.eval(&format!(
            "(box => [box.x + box.width / 2, box.y + box.height / 2])({element}.getBoundingClientRect())"
        ));
        for kind in ["mousePressed", "mouseReleased"] {
            let event = json!({ "type": kind, "x": at[0], "y": at[1], "button": "left", "clickCount": 1 });
            self.call("Input.dispatchMouseEvent", event);
        }
    }

    /// Keys by their names, such as `a` or `ArrowDown`, with spaces between.
    pub fn press(&mut self, keys: &str) {
        for key in keys.split(' ') {
            let text = if key == "Enter" {
                "\r"
            } else if key.chars().count() == 1 {
                key
            } else {
                ""
            };
            // The browser's own handling of Escape goes by the key's code.
            let code = if key == "Escape" { 27 } else { 0 };
            let down = json!({ "type": "keyDown", "key": key, "text": text, "windowsVirtualKeyCode": code });
            self.eval("0");
            self.call("Input.dispatchKeyEvent", down);
            self.call("Input.dispatchKeyEvent", json!({ "type": "keyUp", "key": key }));
        }
    }

    pub fn call(&mut self, method: &str, params: Value) -> Value {
        let message = self.try_call(method, params);
        assert!(message["error"].is_null(), "{method}: {message}");
        message["result"].clone()
    }

    /// The whole reply, which has either a `result` or an `error`.
    pub fn try_call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        loop {
            let message = self.receive();
            if message["id"] == 1 {
                return message;
            }
        }
    }

    fn send(&mut self, method: &str, params: Value) {
        let mut message = json!({ "id": 1, "method": method, "params": params });
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        self.process.stdin.as_mut().unwrap().write_all(format!("{message}\0").as_bytes()).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut bytes = Vec::new();
        self.replies.read_until(0, &mut bytes).unwrap();
        assert!(bytes.pop().is_some(), "Chromium has ended; is it installed?");
        let message: Value = serde_json::from_slice(&bytes).unwrap();
        if message["method"] == "Runtime.exceptionThrown" || message["params"]["entry"]["level"] == "error" {
            self.errors.push(message["params"].to_string());
        }
        message
    }
}

impl Drop for Browser {
    /// Chromium ends when its pipe is closed, which waiting does.
    fn drop(&mut self) {
        _ = self.process.wait();
    }
}
