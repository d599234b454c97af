//! What is left after the worst: kills at any moment, power cuts, and disks that fail.

mod database;
mod disk;
mod power;
mod storm;

/// `SEED=7 cargo test …` tries others than the usual ones.
fn seeded() -> fastrand::Rng {
    fastrand::Rng::with_seed(setting("SEED", 1))
}

fn setting(name: &str, usual: u64) -> u64 {
    std::env::var(name).map_or(usual, |it| it.parse().unwrap())
}
