//! Drives a headless Firefox through Marionette: JSON messages over loopback, each after its length and a colon.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::browsers::Driver;
use crate::background::{Process, eventually};

/// It picks its own port, and looks up no name, so it reaches nothing but the test's own server.
const PREFERENCES: &str = r#"user_pref("marionette.port", 0);
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("network.captive-portal-service.enabled", false);
user_pref("network.connectivity-service.enabled", false);"#;

pub struct Firefox {
    connection: BufReader<TcpStream>,
    _process: Process,
    _profile: TempDir,
}

impl Firefox {
    /// `FIREFOX` names the program, if it is neither `firefox-esr` nor `firefox`.
    pub fn start() -> Self {
        let profile = TempDir::new().unwrap();
        std::fs::write(profile.path().join("user.js"), PREFERENCES).unwrap();
        let program = std::env::var_os("FIREFOX")
            .map_or_else(|| which::which("firefox-esr").unwrap_or("firefox".into()), Into::into);
        let mut command = Command::new(program);
        command
            .args(["--headless", "--marionette", "--no-remote", "--profile"])
            .arg(profile.path())
            .env("HOME", profile.path());
        let process = Process::start(command);
        let port =
            || std::fs::read_to_string(profile.path().join("MarionetteActivePort")).ok()?.trim().parse::<u16>().ok();
        assert!(eventually(|| port().is_some()), "{}", process.log());
        let connection = BufReader::new(TcpStream::connect(("127.0.0.1", port().unwrap())).unwrap());
        let mut firefox = Self { connection, _process: process, _profile: profile };
        firefox.receive();
        firefox.call("WebDriver:NewSession", json!({}));
        firefox.call("WebDriver:SetWindowRect", json!({ "width": 1280, "height": 900 }));
        firefox
    }

    /// The error, and the result.
    fn try_call(&mut self, command: &str, parameters: Value) -> [Value; 2] {
        let message = json!([0, 1, command, parameters]).to_string();
        write!(self.connection.get_mut(), "{}:{message}", message.len()).unwrap();
        let mut reply = self.receive();
        [reply[2].take(), reply[3].take()]
    }

    fn call(&mut self, command: &str, parameters: Value) -> Value {
        let [error, result] = self.try_call(command, parameters);
        assert!(error.is_null(), "{command}: {error}");
        result
    }

    fn receive(&mut self) -> Value {
        let mut length = Vec::new();
        self.connection.read_until(b':', &mut length).unwrap();
        let length = String::from_utf8(length).unwrap().trim_end_matches(':').parse().expect("Firefox is still there");
        serde_json::from_reader((&mut self.connection).take(length)).unwrap()
    }

    fn element(&mut self, selector: &str) -> Value {
        let found = self.call("WebDriver:FindElement", json!({ "using": "css selector", "value": selector }));
        found["value"].as_object().unwrap().values().next().unwrap().clone()
    }
}

impl Driver for Firefox {
    fn go(&mut self, address: &str) {
        self.call("WebDriver:Navigate", json!({ "url": address }));
    }

    fn try_eval(&mut self, expression: &str) -> Value {
        let [_, mut result] =
            self.try_call("WebDriver:ExecuteScript", json!({ "script": format!("return {expression}"), "args": [] }));
        result.get_mut("value").map(Value::take).unwrap_or_default()
    }

    fn click_on(&mut self, selector: &str) {
        let id = self.element(selector);
        self.call("WebDriver:ElementClick", json!({ "id": id }));
    }

    fn key(&mut self, key: &str, modifier: Option<&str>) {
        let code = |name: &str| match name {
            "Backspace" => "\u{e003}".to_owned(),
            "Tab" => "\u{e004}".to_owned(),
            "Enter" => "\u{e006}".to_owned(),
            "Shift" => "\u{e008}".to_owned(),
            "Control" => "\u{e009}".to_owned(),
            "Escape" => "\u{e00c}".to_owned(),
            letter => letter.to_owned(),
        };
        let keys: Vec<_> = modifier.into_iter().chain([key]).map(code).collect();
        let downs = keys.iter().map(|key| json!({ "type": "keyDown", "value": key }));
        let actions: Vec<_> =
            downs.chain(keys.iter().rev().map(|key| json!({ "type": "keyUp", "value": key }))).collect();
        self.call(
            "WebDriver:PerformActions",
            json!({ "actions": [{ "type": "key", "id": "keys", "actions": actions }] }),
        );
    }

    fn choose_file(&mut self, selector: &str, file: &Path) {
        let id = self.element(selector);
        self.call("WebDriver:ElementSendKeys", json!({ "id": id, "text": file }));
    }
}
