//! Tasks: calls that outlive their request. These are the client's methods; `runner` does the work,
//! and the two meet only in the stored `record`.

mod record;
mod runner;

pub(super) use runner::{Running, start};

use super::Core;
use super::answer::Answer;
use super::connection::{Routed, Step};
use super::events::{Event, HEARTBEAT};
use super::invoke::forbidden;
use crate::backplane::Table;
use crate::context::Context;
use crate::protocol::{Capability, RpcError};
use record::{Record, Status};

impl Routed<'_> {
    fn task_id(&self) -> Result<String, RpcError> {
        if !self.context.client().can(Capability::Tasks) {
            return Err(Capability::Tasks.missing());
        }
        Some(self.params.required::<String>("taskId")?)
            .filter(|id| id.len() <= 64)
            .ok_or_else(unknown_task)
    }

    pub(super) fn get_task(&self) -> Result<Step, RpcError> {
        let id = self.task_id()?;
        self.later(|core, context| async move {
            let mut record = core.edit_own_task(&id, &context, |_| false).await?;
            if !record.is_final() && core.has_died(&record.replica).await? {
                let lose = |record: &mut Record| {
                    record.lose("The server that ran this task has stopped.");
                    true
                };
                record = core.edit_own_task(&id, &context, lose).await?;
            }
            Ok(Answer::with(|task| record.write(&id, task)))
        })
    }

    pub(super) fn update_task(&self) -> Result<Step, RpcError> {
        let (id, responses) = (self.task_id()?, self.input_responses()?);
        self.change_task(id, move |record| {
            let wanted = responses.iter().filter(|(key, _)| record.requests.remove(*key).is_some());
            record.responses.extend(wanted.map(|(key, response)| (key.clone(), response.clone())));
        })
    }

    pub(super) fn cancel_task(&self) -> Result<Step, RpcError> {
        self.change_task(self.task_id()?, |record| record.end(Status::Cancelled))
    }

    fn change_task(
        &self,
        id: String,
        change: impl Fn(&mut Record) + Send + Sync + 'static,
    ) -> Result<Step, RpcError> {
        self.later(|core, context| async move {
            let edit = |record: &mut Record| {
                change(record);
                true
            };
            core.edit_own_task(&id, &context, edit).await?;
            if !core.tasks.wake(&id) {
                core.publish_soon(Event::TaskChanged(id));
            }
            Ok(Answer::empty())
        })
    }
}

/// Another caller's task gets the same answer as none.
fn unknown_task() -> RpcError {
    RpcError::invalid_params("There is no such task, or it has expired.")
}

impl Core {
    async fn edit_own_task(
        &self,
        id: &str,
        context: &Context,
        mut edit: impl FnMut(&mut Record) -> bool,
    ) -> Result<Record, RpcError> {
        let is_own = |record: &Record| record.owner == context.subject();
        let has_scope = |scope: &str| context.caller().is_some_and(|it| it.has_scope(scope));
        let has_scopes = |record: &Record| record.scopes.iter().all(|scope| has_scope(scope));
        let edit = |record: &mut Record| is_own(record) && has_scopes(record) && edit(record);
        match self.edit_task(id, edit).await?.filter(is_own) {
            Some(record) if has_scopes(&record) => Ok(record),
            Some(record) => Err(forbidden(&record.scopes)),
            None => Err(unknown_task()),
        }
    }

    /// A lease also lapses while Redis is down, so a replica gets time to renew it.
    async fn has_died(&self, replica: &str) -> Result<bool, RpcError> {
        let has_lease = || async {
            self.backplane.get(Table::Leases, replica).await.map(|lease| lease.is_some())
        };
        if replica == self.replica || has_lease().await? {
            return Ok(false);
        }
        tokio::time::sleep(3 * HEARTBEAT).await;
        Ok(!has_lease().await?)
    }
}
