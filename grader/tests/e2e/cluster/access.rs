//! Logins and TLS, and that neither a terminal nor a submission learns a secret.

use std::process::Command;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use nkeys::KeyPair;
use serde_json::{Value, json};

use super::lab::{Lab, PASSWORD, SUM_SH, Worker};
use crate::background::Process;
use crate::support::{Desk, Ran, assert_verdict};

#[track_caller]
fn discreet(ran: Ran) -> Ran {
    assert!(!ran.stdout.contains("sesame") && !ran.stderr.contains("sesame"), "{ran:?}");
    ran
}

fn worker(args: &str) -> Worker {
    let desk = Desk::new();
    let mut command = desk.command(&format!("worker {args}"));
    command.env("PATH", &desk.root);
    Worker::start(desk, command)
}

#[test]
fn a_worker_cannot_be_told_to_drop_its_sandbox() {
    let desk = Desk::new();
    desk.grader("worker --no-sandbox").exits(2).says("unexpected argument");
    desk.grader("worker").exits(2).says("name the server with --cluster URL");
}

#[test]
fn neither_help_nor_a_mistake_shows_the_password() {
    let desk = Desk::with_sum("");
    desk.write("sum", SUM_SH);
    for (url, args, status) in [
        ("nats://coach:sesame@127.0.0.1:1", "grade --help", 0),
        ("nats://coach:sesame@127.0.0.1:1", "worker --help", 0),
        ("nats://coach:sesame@127.0.0.1:1", "man", 0),
        ("nats://coach:sesame", "run sum", 2),
        ("http://coach:sesame@127.0.0.1:1", "worker", 2),
        ("nats://coach:sesame@127.0.0.1:1", "run sum --cluster=", 0),
    ] {
        discreet(desk.command(args).env("GRADER_CLUSTER", url).output().unwrap().into()).exits(status);
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_login_is_needed_and_never_shown() {
    let (mut lab, desk) = (Lab::new(), Desk::with_sum(""));
    desk.write("sum", SUM_SH);
    for login in ["", "coach:shut/sesame#@", "sesame@"] {
        for command in ["run sum", "worker"] {
            let ran = desk.grader(&format!("{command} --cluster 'nats://{login}127.0.0.1:{}'", lab.port));
            discreet(ran).exits(2).says("refused the login");
        }
    }
    let worker = lab.worker("a");
    let escaped = lab.url().replace('-', "%2D");
    discreet(desk.grader(&format!("run sum --cluster {escaped}"))).exits(0);
    assert!(!worker.process.log().contains(PASSWORD));

    lab.kill();
    discreet(lab.grader(&desk, "run sum")).exits(2).says("cannot reach nats://127.0.0.1:");
    let early = Process::start(lab.command(&desk, "worker"));
    early.until("trying until it answers");
    lab.start();
    early.until("is ready");
    assert!(!early.log().contains(PASSWORD));
}

#[test]
#[ignore = "needs nats-server"]
fn a_token_works_and_an_open_server_is_warned_of() {
    let desk = Desk::with_sum("");
    desk.write("sum", SUM_SH);
    for (args, login) in [("--auth sesame", "sesame@"), ("", "")] {
        let lab = Lab::with(args);
        let cluster = format!("--cluster {login}127.0.0.1:{}", lab.port);
        let _worker = worker(&cluster);
        let ran = discreet(desk.grader(&format!("run sum --no-cache {cluster}"))).exits(0);
        assert_eq!(ran.stderr.contains("asks for no login"), login.is_empty());
    }
}

#[test]
#[ignore = "needs nats-server"]
fn an_nkey_logs_in() {
    let (desk, key) = (Desk::with_sum(""), KeyPair::new_user());
    let seed = key.seed().unwrap();
    desk.write("server.conf", format!("authorization {{ users = [{{ nkey: {} }}] }}", key.public_key()));
    desk.write("sum", SUM_SH).write("seed", format!("\u{feff}{seed}\r\n")).write("damaged", "sesame");
    let lab = Lab::with(&format!("-c {}", desk.path("server.conf").display()));
    let cluster = format!("--cluster 127.0.0.1:{} --cluster-creds", lab.port);
    let _worker = worker(&format!("{cluster} {}", desk.path("seed").display()));
    desk.grader(&format!("run sum {cluster} seed")).exits(0);
    discreet(desk.grader(&format!("run sum {cluster} damaged"))).exits(2).says("damaged is neither");
}

/// A NATS token, by which `issuer` grants `subject` these rights.
fn jwt(issuer: &KeyPair, subject: &KeyPair, kind: &str, mut rights: Value) -> String {
    (rights["type"], rights["version"]) = (kind.into(), 2.into());
    let claims = json!({ "iss": issuer.public_key(), "sub": subject.public_key(), "nats": rights });
    let parts = [json!({ "typ": "JWT", "alg": "ed25519-nkey" }), claims];
    let signed = parts.map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
}

#[test]
#[ignore = "needs nats-server"]
fn a_creds_file_logs_in() {
    let (operator, system, school, user) =
        (KeyPair::new_operator(), KeyPair::new_account(), KeyPair::new_account(), KeyPair::new_user());
    let unlimited = |keys: &str| Value::from_iter(keys.split(' ').map(|key| (key, -1)));
    let account = |key: &KeyPair, limits| {
        format!("{}: {:?}", key.public_key(), jwt(&operator, key, "account", json!({ "limits": unlimited(limits) })))
    };
    let config = format!(
        "operator: {:?}\nsystem_account: {}\nresolver: MEMORY\nresolver_preload: {{\n{}\n{}\n}}\n",
        jwt(&operator, &operator, "operator", json!({})),
        system.public_key(),
        account(&system, "subs data payload conn"),
        account(&school, "subs data payload conn disk_storage streams consumer"),
    );
    let block = |name, text: String| format!("-----BEGIN {name}-----\r\n{text}\r\n------END {name}------\r\n");
    let token = block("NATS USER JWT", jwt(&school, &user, "user", unlimited("subs data payload")));
    let desk = Desk::with_sum("");
    desk.write("server.conf", config).write("sum", SUM_SH);
    desk.write("lab.creds", token + &block("USER NKEY SEED", user.seed().unwrap()));

    let lab = Lab::with(&format!("-c {}", desk.path("server.conf").display()));
    let cluster = format!("--cluster 127.0.0.1:{} --cluster-creds {}", lab.port, desk.path("lab.creds").display());
    let _worker = worker(&cluster);
    desk.grader(&format!("run sum {cluster}")).exits(0);
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn tls_checks_both_sides() {
    let desk = Desk::with_sum("");
    let certify = |name: &str, args: &str| {
        let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
        let args = format!("req -x509 {key} -subj /CN={name} -keyout {name}.key -out {name}.pem {args}");
        let made = Command::new("openssl").args(args.split_whitespace()).current_dir(&desk.root).output().unwrap();
        assert!(made.status.success(), "{made:?}");
    };
    let signed = "-CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    for (name, args) in [("ca", ""), ("stranger", ""), ("server", signed), ("client", signed)] {
        certify(name, args);
    }
    let at = desk.write("sum", SUM_SH).root.display();
    let lab =
        Lab::with(&format!("--tlsverify --tlscert {at}/server.pem --tlskey {at}/server.key --tlscacert {at}/ca.pem"));

    let cluster = format!("--cluster tls://127.0.0.1:{}", lab.port);
    let identity = format!("--cluster-cert {at}/client.pem --cluster-key {at}/client.key");
    let _worker = worker(&format!("{cluster} {identity} --cluster-ca {at}/ca.pem"));
    desk.grader(&format!("run sum {cluster} {identity} --cluster-ca ca.pem")).exits(0);
    desk.grader(&format!("run sum {cluster} {identity} --cluster-ca stranger.pem")).exits(2).says("no TLS with");
    desk.grader(&format!("run sum {cluster} --cluster-ca ca.pem")).exits(2).says("--cluster-cert");

    let plain = Lab::new();
    discreet(plain.grader(&desk, "run sum --cluster-ca ca.pem")).exits(2).says("TLS");
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_confines_programs_whatever_the_coordinator_says() {
    let (lab, desk) = (Lab::new(), Desk::with_sum(""));
    let canary = desk.write("canary", "sesame\n").path("canary");
    desk.write("judge.toml", format!("[languages.script]\nexpose = [{canary:?}]\n"));
    desk.write("pry", format!("#!/bin/sh\necho \"$GRADER_CLUSTER\" >&2\ncat {canary:?}\n"));
    desk.grader("run pry --no-sandbox --no-cache").says("sesame");
    let _worker = lab.worker("a");
    assert_verdict(&discreet(lab.grader(&desk, "run pry --no-sandbox")).entry(), "RE");
}
