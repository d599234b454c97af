//! Another machine: an instance of its own, behind a real `sshd` on loopback.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::ops::Deref;
use std::os::fd::OwnedFd;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use crate::Instance;

pub struct Machine {
    instance: Instance,
    /// `None` while the link is cut.
    connections: Arc<Mutex<Option<Vec<TcpStream>>>>,
}

impl Machine {
    /// From then on, `ssh NAME` in `client` leads to it.
    pub fn behind_ssh(instance: Instance, client: &Instance, name: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let config = configure(&instance, client, name, listener.local_addr().unwrap().port());
        let connections = Arc::new(Mutex::new(Some(Vec::new())));
        let open = connections.clone();
        // As inetd would, so that no port is raced for and each connection can be cut.
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let mut open = open.lock().unwrap();
                let Some(open) = open.as_mut() else { continue };
                stream.set_nodelay(true).unwrap();
                let end = || OwnedFd::from(stream.try_clone().unwrap());
                let mut sshd = Command::new("/usr/sbin/sshd");
                sshd.args(["-i", "-e", "-f", &config]).env_clear().stderr(Stdio::null());
                let mut sshd = sshd.stdin(end()).stdout(end()).spawn().expect("sshd is installed");
                open.push(stream.try_clone().unwrap());
                std::thread::spawn(move || {
                    sshd.wait().and_then(|_| stream.shutdown(Shutdown::Both))
                });
            }
        });
        Self { instance, connections }
    }

    pub fn cut(&self) {
        let open = self.connections.lock().unwrap().take();
        open.into_iter().flatten().for_each(|it| _ = it.shutdown(Shutdown::Both));
    }

    pub fn mend(&self) {
        self.connections.lock().unwrap().get_or_insert_default();
    }
}

impl Deref for Machine {
    type Target = Instance;

    fn deref(&self) -> &Instance {
        &self.instance
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        self.cut();
    }
}

/// Returns the path of the server's config.
fn configure(instance: &Instance, client: &Instance, name: &str, port: u16) -> String {
    let keys = instance.directory("ssh").display().to_string();
    for key in ["host", "user"] {
        let made = Command::new("ssh-keygen")
            .args(["-q", "-t", "ed25519", "-N", "", "-f"])
            .arg(Path::new(&keys).join(key))
            .status();
        assert!(made.unwrap().success());
    }
    // It refuses to run as root without this.
    _ = std::fs::create_dir_all("/run/sshd");
    let variables =
        instance.env.iter().map(|(name, value)| format!("{name}={}", value.to_str().unwrap()));
    let variables = shlex::try_join(Vec::from_iter(variables).iter().map(String::as_str)).unwrap();
    let (home, login) = (instance.path("home").display().to_string(), format!("{keys}/login"));
    let script = format!(
        "cd {home}; exec env -i TERM=xterm-256color {variables} sh -c \"$SSH_ORIGINAL_COMMAND\""
    );
    instance.write("ssh/login", script);
    let server = format!(
        "HostKey {keys}/host\nAuthorizedKeysFile {keys}/user.pub\nStrictModes no\nPermitUserRC no\n\
         PasswordAuthentication no\nSetEnv HOME={home}\nForceCommand sh {login}\n"
    );

    let known =
        instance.write("ssh/known", format!("{name} {}", instance.read("ssh/host.pub").unwrap()));
    let entry = format!(
        "Host {name}\nHostName 127.0.0.1\nPort {port}\nHostKeyAlias {name}\nUserKnownHostsFile {}\n\
         IdentityFile {keys}/user\nIdentitiesOnly yes\nKexAlgorithms curve25519-sha256\n",
        known.display()
    );
    // `ssh` finds its config by the account, and not by `HOME`.
    let config = client.write("ssh_config", client.read("ssh_config").unwrap_or_default() + &entry);
    client.write_program(
        "bin/ssh",
        &format!("#!/bin/sh\nexec /usr/bin/ssh -F {} \"$@\"\n", config.display()),
    );
    instance.write("ssh/config", server).display().to_string()
}
