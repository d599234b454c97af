//! The TUI in a real xterm, and pictures of it.

use std::path::{Path, PathBuf};
use std::process::{Child, Command};

use rekindle_testkit::{Instance, until};

const LOOKS: &str = "-fa DejaVuSansMono -fs 13 -geometry 150x34+0+0 -b 10 -bg #16181d -fg #d8dee9";
const TITLE: &str = "picture";

pub(super) struct Xterm {
    process: Child,
    /// All that the TUI has written to it.
    log: PathBuf,
}

impl Xterm {
    pub(super) fn open(instance: &Instance) -> Self {
        let display = ["DISPLAY", "XAUTHORITY"].map(|it| (it, std::env::var_os(it).unwrap()));
        let log = instance.write("xterm.log", "");
        let mut xterm = Command::new("xterm");
        xterm.args(LOOKS.split(' ')).args(["-T", TITLE, "-xrm", "*allowTitleOps: false"]);
        xterm.args(["-e", "script", "--quiet", "--flush", "--command", "rekindle"]).arg(&log);
        let process = xterm.env_clear().envs(&instance.env).envs(display).spawn().unwrap();
        let xterm = Self { process, log };
        xterm.await_text("inbox");
        // With no window manager, keys go to the window under the pointer.
        run(Command::new("xdotool").args(["mousemove", "2", "2"]));
        xterm
    }

    pub(super) fn press(&self, keys: &str) {
        run(Command::new("xdotool").arg("key").args(keys.split(' ')));
    }

    pub(super) fn write(&self, text: &str) {
        run(Command::new("xdotool").args(["type", text]));
    }

    pub(super) fn await_text(&self, text: &str) {
        let size = rekindle_terminal::Size { cols: 150, rows: 34 };
        until(&format!("xterm shows {text:?}"), || {
            let mut terminal = rekindle_terminal::Terminal::new(size, Vec::new());
            terminal.feed(&std::fs::read(&self.log).unwrap());
            terminal.screen().lines.iter().any(|line| line.text().contains(text))
        });
    }

    pub(super) fn save_when_still(&self, name: &str) {
        self.take_when_still(&in_docs(name));
    }

    fn take(&self, file: &Path) {
        run(Command::new("import").args(["-window", TITLE, "-strip"]).arg(file));
    }

    /// Two alike in a row show that the screen has been drawn.
    fn take_when_still(&self, file: &Path) {
        let mut last = None;
        until("the picture is still", || {
            self.take(file);
            let picture = std::fs::read(file).unwrap();
            last.replace(picture.clone()) == Some(picture)
        });
    }
}

impl Drop for Xterm {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

/// An animation, with a caption under each frame.
pub(super) struct Film {
    folder: PathBuf,
    frames: Vec<Frame>,
}

struct Frame {
    file: PathBuf,
    caption: &'static str,
    centiseconds: u32,
}

impl Film {
    pub(super) fn new(instance: &Instance) -> Self {
        Self { folder: instance.directory("film"), frames: Vec::new() }
    }

    pub(super) fn hold(&mut self, xterm: &Xterm, caption: &'static str) {
        xterm.take_when_still(&self.add(caption, 350));
    }

    pub(super) fn blackout(&mut self, caption: &'static str) {
        let (first, black) = (self.frames[0].file.clone(), self.add(caption, 200));
        run(Command::new("convert").arg(first).args(["-evaluate", "set", "0"]).arg(black));
    }

    pub(super) fn roll(
        &mut self,
        xterm: &Xterm,
        caption: &'static str,
        is_over: impl Fn() -> bool,
    ) {
        until("the scene is over", || {
            xterm.take(&self.add(caption, 30));
            is_over()
        });
    }

    pub(super) fn save(&self, name: &str) {
        let lettering = "-resize 1200x -background #ff9a57 -gravity south -splice 0x40 \
                         -font DejaVu-Sans-Bold -pointsize 20 -annotate +0+8";
        let mut convert = Command::new("convert");
        for Frame { file, caption, centiseconds } in &self.frames {
            convert.args(["-delay", &centiseconds.to_string(), "("]).arg(file);
            convert.args(lettering.split(' ')).args([caption, "+repage", ")"]);
        }
        run(convert.args("+dither -colors 128 -layers optimize".split(' ')).arg(in_docs(name)));
    }

    fn add(&mut self, caption: &'static str, centiseconds: u32) -> PathBuf {
        let file = self.folder.join(format!("{}.png", self.frames.len()));
        self.frames.push(Frame { file: file.clone(), caption, centiseconds });
        file
    }
}

fn in_docs(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs").join(name)
}

#[track_caller]
fn run(command: &mut Command) {
    assert!(command.status().unwrap().success(), "{command:?}");
}
