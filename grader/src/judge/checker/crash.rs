//! Tells a testlib checker's crash from its rejection.
//!
//! Several runtimes end an uncaught exception with status 1 or 2, which the protocol reads as a wrong answer. The
//! trace on stderr proves nothing, since a checker may echo one that the submission printed. So each of those
//! runtimes is made to end in another way.

use std::io::{self, Write};

use crate::content::{Blob, Source};
use crate::sandbox::{Command, Sandbox};

/// Python imports a module of this name as it starts.
const PYTHON_MODULE: &str = "sitecustomize.py";
const PYTHON_HOOK: &str = r#"import os, sys
def fail(*exception):
    sys.__excepthook__(*exception)
    sys.stderr.write("FAIL an uncaught exception\n")
    sys.stderr.flush()
    os._exit(3)
sys.excepthook = fail
# The installation may have a module of this name too.
for path in [os.path.join(folder, "sitecustomize.py") for folder in sys.path]:
    if path != __file__ and os.path.isfile(path):
        exec(open(path).read())
        break
"#;

/// These names lose to any of the checker's own when its main file and its main class are chosen.
const JAVA_FILE: &str = "~launcher.java";
const JAVA_CLASS: &str = "Checker$Launcher";
const JAVA_LAUNCHER: &str = r#"class Checker$Launcher {
    public static void main(String[] args) throws Throwable {
        Thread.setDefaultUncaughtExceptionHandler((thread, exception) -> {
            exception.printStackTrace();
            System.err.println("FAIL an uncaught exception");
            Runtime.getRuntime().halt(3);
        });
        java.lang.reflect.Method main = Class.forName(args[0]).getDeclaredMethod("main", String[].class);
        main.setAccessible(true);
        try {
            main.invoke(null, (Object) java.util.Arrays.copyOfRange(args, 1, args.length));
        } catch (java.lang.reflect.InvocationTargetException wrapper) {
            throw wrapper.getCause();
        }
    }
}
"#;

/// The JVM has no setting for it, so a Java checker is built together with a class that starts it.
pub fn add_launcher(source: &mut Source, language: &str) {
    if language == "java" {
        source.language = Some(language.to_owned());
        source.files.insert(JAVA_FILE.to_owned(), Blob::from_bytes(JAVA_LAUNCHER.as_bytes()));
    }
}

/// Prepares a command that has none of the checker's arguments yet.
///
/// The settings are made whatever the language, since a shell script may start any of these runtimes.
pub fn expose(sandbox: &Sandbox, command: &mut Command, language: &str) -> io::Result<()> {
    if language == "java" {
        command.args.insert(command.args.len() - 1, JAVA_CLASS.to_owned());
    }
    sandbox.scratch().create(PYTHON_MODULE)?.write_all(PYTHON_HOOK.as_bytes())?;
    prepend(command, "PYTHONPATH=", sandbox.scratch_path(), ':');
    prepend(command, "NODE_OPTIONS=", "--abort-on-uncaught-exception", ' ');
    // The first of two settings wins.
    command.env.insert(0, "GOTRACEBACK=crash".to_owned());
    Ok(())
}

/// Puts an item at the front of a list in the environment.
fn prepend(command: &mut Command, variable: &str, item: &str, separator: char) {
    match command.env.iter_mut().find(|setting| setting.starts_with(variable)) {
        Some(setting) => setting.insert_str(variable.len(), &format!("{item}{separator}")),
        None => command.env.push(format!("{variable}{item}")),
    }
}
