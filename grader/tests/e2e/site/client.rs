//! Plain HTTP, so that a test can send exactly the request that it means.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;

use crate::background::eventually;

/// One person's browser, or their program.
#[derive(Clone, Default)]
pub struct Client {
    pub address: String,
    pub headers: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: String,
    pub bytes: Vec<u8>,
}

/// The lines of a response that does not end.
pub struct Stream(BufReader<TcpStream>);

impl Client {
    pub fn with(&self, name: &str, value: &str) -> Self {
        let mut client = self.clone();
        client.headers.retain(|(known, _)| known != name);
        client.headers.push((name.to_owned(), value.to_owned()));
        client
    }

    pub fn with_password(&self, id: &str, password: &str) -> Self {
        self.with("Authorization", &format!("Basic {}", BASE64_STANDARD.encode(format!("{id}:{password}"))))
    }

    pub fn with_session_of(&self, reply: &Reply) -> Self {
        self.with("Cookie", reply.header("set-cookie").split(';').next().unwrap())
    }

    /// In HTTP/1.0 a body comes in one piece, and ends with the connection.
    fn start(&self, method: &str, target: &str, body: &[u8]) -> std::io::Result<BufReader<TcpStream>> {
        let mut head = format!("{method} {target} HTTP/1.0\r\nContent-Length: {}\r\n", body.len());
        if self.headers.iter().all(|(name, _)| name != "Host") {
            head += &format!("Host: {}\r\n", self.address);
        }
        head.extend(self.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")));
        let mut connection = TcpStream::connect(&self.address)?;
        connection.set_read_timeout(Some(Duration::from_secs(180)))?;
        // A server may refuse before it has read everything.
        let _ = connection.write_all(&[head.as_bytes(), b"\r\n", body].concat());
        Ok(BufReader::new(connection))
    }

    pub fn try_request(&self, method: &str, target: &str, body: &[u8]) -> Option<Reply> {
        let (mut connection, mut head, mut bytes) = (self.start(method, target, body).ok()?, String::new(), Vec::new());
        while !head.ends_with("\r\n\r\n") {
            connection.read_line(&mut head).ok().filter(|length| *length > 0)?;
        }
        if !head.contains("text/event-stream") {
            let _ = connection.read_to_end(&mut bytes);
        }
        Some(Reply { status: head[9..12].parse().ok()?, head, bytes })
    }

    #[track_caller]
    pub fn request(&self, method: &str, target: &str, body: &[u8]) -> Reply {
        self.try_request(method, target, body).expect("the server answers")
    }

    #[track_caller]
    pub fn get(&self, target: &str) -> Reply {
        self.request("GET", target, b"")
    }

    #[track_caller]
    pub fn page(&self, target: &str) -> String {
        self.get(target).is(200).text()
    }

    #[track_caller]
    pub fn json(&self, target: &str) -> Value {
        self.get(target).is(200).json()
    }

    /// The page, once it has this text.
    #[track_caller]
    pub fn until(&self, target: &str, text: &str) -> String {
        assert!(eventually(|| self.get(target).text().contains(text)), "no {text:?} in {}", self.get(target).text());
        self.page(target)
    }

    pub fn stream(&self, target: &str) -> Stream {
        Stream(self.start("GET", target, b"").unwrap())
    }

    /// Exactly these fields.
    pub fn post_bare(&self, target: &str, fields: &[(&str, &str)]) -> Reply {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        self.with("Content-Type", "application/x-www-form-urlencoded").request("POST", target, body.as_bytes())
    }

    /// As a form of the site's own sends them.
    pub fn post(&self, target: &str, fields: &[(&str, &str)]) -> Reply {
        self.post_bare(target, &[fields, &[("csrf", &self.form_token())]].concat())
    }

    pub fn form_token(&self) -> String {
        between(&self.get("/account").text(), "name=\"csrf\" value=\"", "\"").unwrap_or_default().to_owned()
    }

    pub fn try_upload(&self, target: &str, fields: &[(&str, &str)], files: &[(&str, &[u8])]) -> Option<Reply> {
        let part = |name: &str, bytes: &[u8]| {
            [format!("--edge\r\nContent-Disposition: form-data; name={name}\r\n\r\n").as_bytes(), bytes, b"\r\n"]
                .concat()
        };
        let fields = fields.iter().flat_map(|(name, value)| part(&format!("\"{name}\""), value.as_bytes()));
        let files = files.iter().flat_map(|(name, bytes)| part(&format!("\"code[]\"; filename=\"{name}\""), bytes));
        let body: Vec<_> = fields.chain(files).chain(*b"--edge--\r\n").collect();
        self.with("Content-Type", "multipart/form-data; boundary=edge").try_request("POST", target, &body)
    }

    #[track_caller]
    pub fn upload(&self, target: &str, fields: &[(&str, &str)], files: &[(&str, &[u8])]) -> Reply {
        self.try_upload(target, fields, files).expect("the server answers")
    }

    /// Submits a shell script from the editor, and returns the path of its page.
    #[track_caller]
    pub fn submit(&self, problem: &str, script: &str) -> String {
        let (problem, query) = problem.split_once('?').unwrap_or((problem, ""));
        let fields = [("language", "sh"), ("source", script)];
        self.post(&format!("/problem/{problem}/submit?{query}"), &fields).is(303).header("location")
    }

    /// The same, and its page once it has been judged.
    #[track_caller]
    pub fn solve(&self, problem: &str, script: &str) -> String {
        self.until(&self.submit(problem, script), "<dt>Verdict")
    }
}

impl Stream {
    /// The rest of the next line that starts so.
    #[track_caller]
    pub fn next(&mut self, start: &str) -> String {
        let mut lines = (&mut self.0).lines().map(Result::unwrap);
        lines.find_map(|line| line.strip_prefix(start).map(str::to_owned)).expect("the stream goes on")
    }

    /// All that comes until the server ends it.
    pub fn rest(self) -> String {
        std::io::read_to_string(self.0).unwrap()
    }
}

impl Reply {
    #[track_caller]
    pub fn is(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{}{}", self.head, self.text());
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(self.text().contains(text), "no {text:?} in {}", self.text());
        self
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes).into_owned()
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.bytes).unwrap()
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> String {
        between(&self.head, &format!("\n{name}: "), "\r")
            .unwrap_or_else(|| panic!("no {name} in {}", self.head))
            .to_owned()
    }
}

pub fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// What a page says, without its markup.
pub fn words(html: &str) -> String {
    let text: Vec<_> = html.split('<').map(|piece| piece.split_once('>').map_or(piece, |(_, text)| text)).collect();
    Vec::from_iter(text.join(" ").split_whitespace()).join(" ")
}

#[track_caller]
pub fn assert_says(html: &str, text: &str) {
    assert!(words(html).contains(text), "no {text:?} in {}", words(html));
}
