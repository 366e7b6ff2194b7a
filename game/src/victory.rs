//! Who is out, and who has won.

use phalanx_sim::{Commands, Context, Phase, PlayerId, Players, State, System, Tick, Verdict};

use crate::combat::damage::kill;
use crate::events::{Eliminated, Resigned};
use crate::fields::{Elimination, Victory};
use crate::{Account, Accounts, Health, Rules, TeamId, Zone, ticks};

/// The resource that says how the match stands.
#[derive(Clone, Debug, Default, PartialEq, Eq, State)]
#[non_exhaustive]
pub struct Contest {
    /// The teams that hold enough zones, each with the tick at which that wins.
    pub holding: Vec<(TeamId, Tick)>,
    /// The result. Once there is one it stays. A game's own system may set it.
    pub verdict: Option<Verdict>,
}

pub(crate) fn verdict(context: &Context<'_>) -> Option<Verdict> {
    context.resource::<Contest>().verdict.clone()
}

pub(crate) fn is_out(context: &Context<'_>, player: PlayerId) -> bool {
    context.resource::<Accounts>().of(player).out
}

/// A player who forfeits is treated as one who resigns.
pub(crate) fn forfeit(context: &Context<'_>, commands: &mut Commands<'_>, player: PlayerId) {
    if !is_out(context, player) {
        commands.emit(Resigned { player });
    }
}

pub(crate) fn system() -> System {
    System::new("victory", Phase::Cleanup, judge)
        .reads::<Health>()
        .reads::<Zone>()
        .writes::<Accounts>()
        .writes::<Contest>()
}

fn judge(context: &Context<'_>, commands: &mut Commands<'_>) {
    let rules = Rules::of(context);
    put_out(
        context,
        commands,
        rules.victory.and_then(|victory| victory.elimination),
    );
    let Some(victory) = rules
        .victory
        .filter(|_| context.resource::<Contest>().verdict.is_none())
    else {
        return;
    };
    let accounts = context.resource::<Accounts>();
    let mut contest = context.resource_mut::<Contest>();
    let teams = (0..).map(TeamId).zip(&rules.teams);
    let standing = teams
        .filter(|(_, players)| players.iter().any(|&player| !accounts.of(player).out))
        .map(|(team, _)| team);
    contest.note_holders(context, &victory, standing.clone());

    let reached = context.tick().after(1);
    let rate = u32::from(context.setup().tick_rate);
    let holders = contest
        .holding
        .iter()
        .filter(|(_, wins)| *wins <= reached)
        .map(|&(team, _)| team);
    let (winner, reason) = if standing.clone().count() < rules.teams.len().min(2) {
        let resigned = !context.events::<Resigned>().is_empty();
        (
            standing.clone().next(),
            if resigned {
                "resignation"
            } else {
                "elimination"
            },
        )
    } else if holders.clone().next().is_some() {
        (best(rules, &accounts, holders), "zones")
    } else if victory
        .time_limit
        .is_some_and(|seconds| reached.0 >= seconds * rate)
    {
        (best(rules, &accounts, standing), "score")
    } else {
        return;
    };
    let winners = winner
        .iter()
        .flat_map(|team| &rules.teams[usize::from(team.0)])
        .copied();
    let scores = (0..context.setup().players).map(|player| accounts.of(PlayerId(player)).score);
    contest.verdict = Some(Verdict::new(winners, reason).with_scores(scores));
}

/// The team with the highest score, unless two share it.
fn best(
    rules: &Rules,
    accounts: &Accounts,
    teams: impl Iterator<Item = TeamId> + Clone,
) -> Option<TeamId> {
    let score = |team: TeamId| {
        let players = rules.teams.get(usize::from(team.0)).into_iter().flatten();
        players
            .map(|&player| u128::from(accounts.of(player).score))
            .sum::<u128>()
    };
    let highest = teams.clone().map(score).max()?;
    let mut leaders = teams.filter(|&team| score(team) == highest);
    leaders.next().filter(|_| leaders.next().is_none())
}

impl Contest {
    fn note_holders(
        &mut self,
        context: &Context<'_>,
        victory: &Victory,
        standing: impl Iterator<Item = TeamId> + Clone,
    ) {
        let zones = context.read::<Zone>();
        let wins = context
            .tick()
            .after(1 + ticks(victory.hold_time, context.setup()));
        let held = |team| {
            zones
                .iter()
                .filter(|(_, zone)| zone.owner == Some(team))
                .count() as u32
        };
        let holders =
            standing.filter(|&team| victory.zones.is_some_and(|needed| held(team) >= needed));
        self.holding
            .retain(|&(team, _)| holders.clone().any(|holder| holder == team));
        for team in holders {
            if self.holding.iter().all(|&(other, _)| other != team) {
                self.holding.push((team, wins));
            }
        }
    }
}

/// Puts out the players who resigned or have lost all, and destroys whatever they have left.
fn put_out(context: &Context<'_>, commands: &mut Commands<'_>, elimination: Option<Elimination>) {
    let mut leaving = Players::default();
    for player in (0..context.setup().players).map(PlayerId) {
        let Account {
            units,
            buildings,
            out,
            ..
        } = context.resource::<Accounts>().of(player);
        let has_lost = match elimination {
            Some(Elimination::Units) => units == 0,
            Some(Elimination::Buildings) => buildings == 0,
            None => false,
        };
        if !out && (has_lost || context.events::<Resigned>().contains(&Resigned { player })) {
            context
                .resource_mut::<Accounts>()
                .of_mut(player)
                .into_iter()
                .for_each(|account| account.out = true);
            commands.emit(Eliminated { player });
            leaving = leaving.with(player);
        }
    }
    if leaving != Players::default() {
        let healths = context.read::<Health>();
        let left = context.bodies().filter(|body| {
            leaving.contains(body.player()) && healths.get(body.entity()) != Some(&Health(0))
        });
        left.for_each(|body| kill(commands, body));
    }
}
