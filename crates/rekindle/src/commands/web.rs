use std::path::{self, PathBuf};
use std::process::ExitCode;

use qrcode::render::unicode::Dense1x2;
use qrcode::{EcLevel, QrCode};
use rekindle_model::text::printable;
use rekindle_protocol::methods::{
    Certificate, DeviceView, LeftPrompt, ListDevices, OfferPairing, Pairing, RenameDevice,
    Revocation, RevokeDevice, ShowWeb, StartWeb, StopWeb, WebSettings, WebStatus,
};

use super::inbox::age;
use super::{Done, SUCCESS};
use crate::output::{BOLD, Cell, table};
use crate::session::Session;

/// Turn on the page for phones, and show a link that pairs one; it stays on until `web off`
///
/// With none of --listen, --url and --cert, it has the settings that it last had.
#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub(crate) struct Web {
    /// The device can look, but not type or answer
    #[arg(long)]
    read_only: bool,
    /// An IP address or localhost, a port or both; any address but loopback means TLS [default: 127.0.0.1:7341]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<String>,
    /// Where devices reach it, if that is through a proxy or by a name
    #[arg(long)]
    url: Option<String>,
    /// Your own certificate chain, in PEM
    #[arg(long, value_name = "FILE", requires = "key")]
    cert: Option<PathBuf>,
    /// Its private key, in PEM
    #[arg(long, value_name = "FILE", requires = "cert")]
    key: Option<PathBuf>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Say where it listens; exits 1 if it does not
    Status,
    /// Turn it off; the devices stay paired
    Off,
    /// List the paired devices
    Devices,
    /// Give a device a name
    Rename {
        /// Its id or name
        device: String,
        /// Its new name
        name: String,
    },
    /// Cut a device off at once, and take back the prompts that it has queued
    Revoke {
        /// Its id or name
        device: String,
    },
}

#[derive(serde::Serialize)]
struct Started {
    #[serde(flatten)]
    status: WebStatus,
    #[serde(flatten)]
    pairing: Pairing,
}

impl Web {
    pub(crate) fn run(mut self, session: &Session) -> Done {
        match self.command.take() {
            None => {
                let status = session.call(&StartWeb { settings: self.settings() })?;
                let pairing = session.call(&OfferPairing { read_only: self.read_only })?;
                session
                    .out
                    .print(&Started { status, pairing }, |it| invitation(it, self.read_only));
            }
            Some(Command::Status) => {
                let status = session.ask(|| ShowWeb {})?;
                session.out.print(&status, describe);
                return if status.listen.is_some() { SUCCESS } else { Ok(ExitCode::FAILURE) };
            }
            Some(Command::Off) => session.out.quietly(&session.call(&StopWeb {})?),
            Some(Command::Devices) => {
                session.out.print(&session.ask(|| ListDevices {})?, |it| devices(it))
            }
            Some(Command::Rename { device, name }) => {
                session.out.quietly(&session.call(&RenameDevice { device, name })?)
            }
            Some(Command::Revoke { device }) => {
                session.out.print(&session.call(&RevokeDevice { device })?, left_prompts)
            }
        }
        SUCCESS
    }

    fn settings(&self) -> Option<WebSettings> {
        let absolute = |file: &PathBuf| path::absolute(file).unwrap_or(file.clone());
        let files = self.cert.as_ref().map(absolute).zip(self.key.as_ref().map(absolute));
        let certificate = files.map(|(chain, key)| Certificate { chain, key });
        let settings =
            WebSettings { listen: self.listen.clone(), url: self.url.clone(), certificate };
        Some(settings).filter(|it| *it != WebSettings::default())
    }
}

fn describe(status: &WebStatus) -> String {
    let state = match (&status.url, &status.listen, &status.problem) {
        (Some(url), Some(listen), _) => format!("The page is at {url}, and listens on {listen}.\n"),
        (.., Some(problem)) => format!("The page is on, but down: {}\n", printable(problem)),
        _ => "The page is off.\n".to_owned(),
    };
    let warning = |it| {
        format!("A browser will warn of its certificate. Go on only if the SHA-256 is\n  {it}\n")
    };
    state + &status.fingerprint.as_ref().map(warning).unwrap_or_default()
}

fn invitation(Started { status, pairing }: &Started, is_read_only: bool) -> String {
    let Pairing { code, link, expires_in_ms } = pairing;
    let device = if is_read_only { "read-only device" } else { "device" };
    let is_local = ["http://127.", "http://[::1]"].iter().any(|start| link.starts_with(start));
    let reach = match is_local {
        true => {
            "\nOnly this machine can open that. For a phone, use `tailscale serve` with --url, an ssh\ntunnel, or --listen 0.0.0.0.\n"
        }
        false => "",
    };
    format!(
        "{}\n{}\nTo pair one {device} within {} minutes, scan this, type the code {BOLD}{code}{BOLD:#} on the page, or open\n  {link}\n{reach}",
        describe(status),
        qr_code(link),
        expires_in_ms / 60_000,
    )
}

/// White on black whatever the theme, and right on a dark terminal with no colours.
fn qr_code(link: &str) -> String {
    let style = anstyle::Ansi256Color(231).on(anstyle::Ansi256Color(16));
    let Ok(code) = QrCode::with_error_correction_level(link, EcLevel::L) else {
        return String::new();
    };
    let picture = code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    picture.lines().map(|line| format!("  {style}{line}{style:#}\n")).collect()
}

fn left_prompts(revocation: &Revocation) -> String {
    let describe = |LeftPrompt { pane, text, attachments, problem, .. }: &LeftPrompt| {
        let heading = match problem.as_deref().map(printable) {
            None => format!("Took back its prompt for {pane}"),
            Some(problem) => format!("Could not take back its prompt for {pane} ({problem})"),
        };
        let files = attachments.iter().map(|it| format!("It had the file {}", printable(&it.path)));
        let lines = text.lines().map(|line| printable(line).to_string());
        let lines = Vec::from_iter(lines.chain(files)).join("\n  ");
        format!("{heading}:\n  {lines}\n")
    };
    revocation.prompts.iter().map(describe).collect()
}

fn devices(all: &[DeviceView]) -> String {
    let row = |it: &DeviceView| {
        [
            Cell::plain(&it.id),
            Cell::new(&it.name, BOLD),
            Cell::plain(if it.read_only { "read-only" } else { "full" }),
            Cell::plain(if it.push { "on" } else { "off" }),
            Cell::plain(age(it.paired) + " ago"),
            Cell::plain(age(it.last_seen) + " ago"),
        ]
    };
    let problem = |it: &DeviceView| {
        let state = if it.push { "did not get its last push" } else { "gets no more pushes" };
        Some(format!("{} {state}: {}.\n", it.id, printable(it.push_problem.as_ref()?)))
    };
    let heads = ["ID", "NAME", "ACCESS", "PUSH", "PAIRED", "LAST SEEN"];
    match all {
        [] => "No device is paired; `rekindle web` pairs one.\n".to_owned(),
        all => {
            table(heads, all.iter().map(row)) + &String::from_iter(all.iter().filter_map(problem))
        }
    }
}
