//! The two ways to run the suite.

use crate::harness::{Peer, Replica};

pub const KEY: &str = "AAECAwQFBgcICQoLDA0ODxAREhMUFRYXGBkaGxwdHh8=";

/// Three replicas on Redis, or one process in all three places.
pub struct Cluster {
    pub replicas: Vec<Replica>,
    #[cfg(feature = "redis")]
    redis: Option<crate::redis::Redis>,
}

impl Cluster {
    pub async fn in_memory(env: &[(&str, &str)]) -> Self {
        Self {
            replicas: vec![Self::replica("a", env).await],
            #[cfg(feature = "redis")]
            redis: None,
        }
    }

    #[cfg(feature = "redis")]
    pub async fn on_redis(env: &[(&str, &str)]) -> Self {
        let redis = crate::redis::Redis::start().await;
        let url = redis.url();
        let env = [env, &[("MCP_REDIS_URL", &url), ("MCP_SECRET_KEYS", KEY)]].concat();
        let mut replicas = Vec::new();
        for name in ["a", "b", "c"] {
            replicas.push(Self::replica(name, &env).await);
        }
        Self { replicas, redis: Some(redis) }
    }

    #[cfg(feature = "redis")]
    pub fn redis(&mut self) -> &mut crate::redis::Redis {
        self.redis.as_mut().unwrap()
    }

    async fn replica(name: &str, env: &[(&str, &str)]) -> Replica {
        Replica::start(&[env, &[("FIXTURE_NAME", name), ("FIXTURE_VERIFIER", "1")]].concat()).await
    }

    pub fn first(&self) -> &Replica {
        &self.replicas[0]
    }

    /// One client of 2026-07-28, at each replica.
    pub fn modern(&self) -> [Peer; 3] {
        self.spread(&self.first().peer().with_token("user:ada"))
    }

    /// One session of 2025-11-25, opened at the first replica, at each replica.
    pub async fn session(&self) -> [Peer; 3] {
        self.spread(&self.modern()[0].initialize().await)
    }

    fn spread(&self, peer: &Peer) -> [Peer; 3] {
        [0, 1, 2].map(|index| peer.at(&self.replicas[index % self.replicas.len()]))
    }

    /// How many times any replica has begun the work with this label.
    pub fn starts_of(&self, label: &str) -> usize {
        let line = format!("started {label}\n");
        self.replicas.iter().map(|replica| replica.log().matches(&line).count()).sum()
    }
}
