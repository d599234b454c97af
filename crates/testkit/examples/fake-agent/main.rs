//! A scripted stand-in for Claude Code, Codex or Cursor. It plays the one that it is linked as, and
//! has its script and logs beside that link.
//!
//! It finds its hooks where the real one would. These prompts are special:
//!
//! - `/exit`, `/clear`, and `/fork`, which runs a turn in the background
//! - `@gate FIFO` answers with what is written there
//! - `@late FIFO` saves its answer only after its turn has ended, and something is written there
//! - `@hang` works until Esc, `@ask` asks permission until a key, `@fail [REASON]` fails, and `@crash` exits
//! - `@nested` runs another agent's hooks, as a tool would, and `@tool COMMAND` runs a command
//! - `@background` leaves a dev server running, and `@work MILLISECONDS` takes that long
//!
//! With `-p` it takes one turn unseen, copies its input to its output, and exits with 7.
#![allow(clippy::unwrap_used)]

mod conversation;
mod cursor;
mod keyboard;

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::process::exit;
use std::sync::atomic::{AtomicI32, Ordering};

use base64::Engine;
use conversation::Conversation;
use keyboard::{Input, Keyboard};
use rekindle_testkit::{Hangup, Invocation, Run};
use serde_json::json;

fn main() {
    let args: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let executable = std::path::absolute(rustix::param::linux_execfn().to_str().unwrap()).unwrap();
    let size = rustix::termios::tcgetwinsize(std::io::stdin())
        .map_or((0, 0), |size| (size.ws_col, size.ws_row));
    let invocation = Invocation {
        executable,
        args,
        env: std::env::vars().collect(),
        cwd: std::env::current_dir().unwrap(),
        size,
    };
    let run = next_run(&invocation);
    if let Some(words) = &run.fails_with {
        fail(words);
    }
    handle_hangup(run.on_hangup);
    if let Some(gate) = &run.gate {
        fs::read(gate).unwrap();
    }
    if invocation.executable.ends_with("cursor-agent") {
        return cursor::converse(&invocation);
    }
    let conversation =
        Conversation::open(&invocation, &run).unwrap_or_else(|| fail("No conversation found"));
    if invocation.args.iter().any(|word| word == "-p") && conversation.is_claude() {
        conversation.run_headless();
        std::io::copy(&mut std::io::stdin(), &mut std::io::stdout()).unwrap();
        exit(7);
    }
    Agent { keyboard: Keyboard::open(), conversation, run, invocation }.converse();
}

fn fail(words: &str) -> ! {
    eprintln!("{words}");
    exit(1)
}

fn crash(status: i32) -> ! {
    draw("out of cheese\n");
    exit(status)
}

fn next_run(invocation: &Invocation) -> Run {
    let script = File::open(invocation.executable.with_extension("script")).unwrap();
    script.lock().unwrap();
    let started = fs::read_to_string(invocation.executable.with_extension("invocations"))
        .unwrap_or_default()
        .lines()
        .count();
    log(&invocation.executable, "invocations", invocation);
    let runs: Vec<Run> = serde_json::from_reader(&script).unwrap();
    runs.into_iter().nth(started).unwrap_or_else(|| fail("the fake agent's script has run out"))
}

fn log(executable: &Path, name: &str, entry: impl serde::Serialize) {
    let mut file =
        File::options().append(true).create(true).open(executable.with_extension(name)).unwrap();
    file.write_all(format!("{}\n", json!(entry)).as_bytes()).unwrap();
}

fn handle_hangup(hangup: Hangup) {
    static STATUS: AtomicI32 = AtomicI32::new(0);
    extern "C" fn leave(_: i32) {
        // SAFETY: `_exit` may be called from a signal handler.
        unsafe { libc::_exit(STATUS.load(Ordering::SeqCst)) }
    }
    let handler = match hangup {
        Hangup::Die => libc::SIG_DFL,
        Hangup::Ignore => libc::SIG_IGN,
        Hangup::Exit(status) => {
            STATUS.store(status, Ordering::SeqCst);
            leave as extern "C" fn(i32) as libc::sighandler_t
        }
    };
    // SAFETY: the only handler is `leave`, which reads an atomic and exits.
    unsafe { libc::signal(libc::SIGHUP, handler) };
}

fn draw(text: &str) {
    _ = std::io::stdout()
        .write_all(text.replace('\n', "\r\n").as_bytes())
        .and_then(|()| std::io::stdout().flush());
}

struct Agent {
    invocation: Invocation,
    run: Run,
    keyboard: Keyboard,
    conversation: Conversation,
}

impl Agent {
    fn converse(mut self) {
        if self.run.opens_dialog {
            draw("\x1b[?2004hTrust this folder?\n❯ No\n  Yes\nesc to exit\n");
            self.keyboard.next();
        }
        draw(&format!(
            "\x1b[?1049h\x1b[H\x1b[?2004;1003h\x1b[>1uconversation {}\n",
            self.conversation.id
        ));
        self.conversation.announce_at_launch();
        self.report("idle", None);
        self.follow_script();
        let (mut typed, mut lost_enters) = (String::new(), 0);
        loop {
            match self.keyboard.next() {
                Input::Paste(text) => {
                    log(&self.invocation.executable, "pastes", &text);
                    if self.run.asks_after_paste {
                        self.conversation.hook(
                            "PermissionRequest",
                            json!({ "agent_id": "child", "tool_name": "Bash" }),
                        );
                    }
                    draw(&format!("[pasted {} lines]\n", text.lines().count()));
                    typed += &text;
                    lost_enters = self.run.lost_enters;
                }
                Input::Enter if lost_enters > 0 => lost_enters -= 1,
                Input::Enter if !typed.is_empty() => {
                    self.submit(std::mem::take(&mut typed).trim_end())
                }
                Input::Byte(byte) => typed.push(byte.into()),
                Input::Enter | Input::Escape => {}
            }
        }
    }

    fn follow_script(&mut self) {
        let prompt = self.invocation.prompt().map(str::to_owned);
        prompt.iter().for_each(|prompt| self.submit(prompt));
        if self.run.takes_turn {
            self.submit("scripted");
        }
        match self.run.exits {
            Some(0) => self.submit("/exit"),
            Some(status) => crash(status),
            None => {}
        }
    }

    fn submit(&mut self, prompt: &str) {
        log(&self.invocation.executable, "prompts", prompt);
        match prompt {
            "/exit" => {
                self.conversation.quit();
                self.keyboard.set_raw(false);
                self.report("clear", None);
                draw("\x1b[<u\x1b[?1049;2004;1003l");
                exit(0);
            }
            "@crash" => crash(1),
            "/clear" => self.conversation.clear(),
            "/fork" => self.conversation.fork_into_background(),
            _ => self.take_turn(prompt),
        }
        draw(&format!("conversation {}\n", self.conversation.id));
    }

    fn take_turn(&mut self, prompt: &str) {
        self.report("working", None);
        self.conversation.prompt(prompt);
        let answer = match prompt.split_once(' ').unwrap_or((prompt, "")) {
            ("@gate", fifo) => fs::read_to_string(fifo).unwrap(),
            ("@hang", _) => {
                while self.keyboard.next() != Input::Escape {}
                return self.report("idle", None);
            }
            ("@fail", reason) => {
                let reason = if reason.is_empty() { "out of order" } else { reason };
                self.report("error", Some(reason));
                return self.conversation.hook("StopFailure", json!({ "error": reason }));
            }
            ("@ask", "") => if self.ask_permission() { "removed" } else { "refused" }.to_owned(),
            ("@ask", _) => {
                self.ask_permission();
                format!("re: {prompt}")
            }
            ("@work", rest) => {
                let milliseconds = rest.split(' ').next().unwrap().parse().unwrap();
                std::thread::sleep(std::time::Duration::from_millis(milliseconds));
                format!("re: {prompt}")
            }
            ("@tool", command) => {
                let output =
                    std::process::Command::new("sh").args(["-c", command]).output().unwrap();
                format!("the tool {}", output.status)
            }
            ("@nested", _) => self.conversation.run_nested_agent(),
            _ => format!("re: {}", prompt.lines().next().unwrap_or_default()),
        };
        draw(&format!("{answer}\n"));
        let late = prompt.strip_prefix("@late ");
        if late.is_none() {
            self.conversation.save("assistant", &answer);
        }
        let tasks = Vec::from_iter(
            (prompt == "@background").then(|| json!({ "description": "dev server" })),
        );
        self.conversation
            .hook("Stop", json!({ "last_assistant_message": answer, "background_tasks": tasks }));
        if self.run.is_watched {
            // Wide enough for a fault to fall between the hook and the report.
            std::thread::sleep(std::time::Duration::from_millis(100));
        }
        if tasks.is_empty() {
            draw("\x07");
            self.report("done", None);
        }
        if let Some(fifo) = late {
            fs::read(fifo).unwrap();
            self.conversation.save("assistant", &answer);
        }
    }

    /// Claude Code shows its dialog while the hook waits, and the first answer wins. Codex shows
    /// it only afterwards.
    fn ask_permission(&mut self) -> bool {
        let request = json!({ "tool_name": "Bash", "tool_input": { "command": "rm x" } });
        let mut hook = self.conversation.start_hook("PermissionRequest", request);
        if !self.conversation.is_claude() {
            hook.take().map(|mut hook| hook.wait());
            draw(
                "Would you like to run the following command?\n$ rm x\n› 1. Yes (y)\n  2. No (esc)\n",
            );
        }
        self.report("blocked:kind=permission", None);
        let reply =
            hook.and_then(|hook| hook.stdout).filter(|reply| !self.keyboard.comes_before(reply));
        let reply =
            reply.and_then(|reply| serde_json::from_reader::<_, serde_json::Value>(reply).ok());
        let is_allowed = match reply {
            Some(reply) => reply["hookSpecificOutput"]["decision"]["behavior"] == "allow",
            None => self.keyboard.next() != Input::Escape,
        };
        draw("\x1b[2J\x1b[H");
        self.report("working", None);
        self.conversation.hook("PostToolUse", json!({ "tool_name": "Bash" }));
        is_allowed
    }

    fn report(&self, state: &str, message: Option<&str>) {
        if !self.run.hooks_only {
            let message = message.map(|text| {
                format!(":msg={}", base64::engine::general_purpose::STANDARD.encode(text))
            });
            draw(&format!("\x1b]7501;state={state}{}\x07", message.unwrap_or_default()));
        }
    }
}
