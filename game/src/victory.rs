//! Who is out, and who has won.

use phalanx_sim::{Commands, Context, Phase, PlayerId, Players, State, System, Tick, Verdict};

use crate::combat::damage::kill;
use crate::events::{Eliminated, Resigned};
use crate::fields::{Elimination, Victory};
use crate::{Accounts, Health, Rules, TeamId, Zone, ticks};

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
    let elimination = rules.victory.and_then(|victory| victory.elimination);
    put_out(context, commands, elimination);
    let is_undecided = |_: &Victory| context.resource::<Contest>().verdict.is_none();
    let Some(victory) = rules.victory.filter(is_undecided) else {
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
    let is_time_up = |seconds: u32| reached.0 >= seconds * rate;
    let held_out = contest.holding.iter().filter(|(_, wins)| *wins <= reached);
    let holders = held_out.map(|&(team, _)| team);
    let (winner, reason) = if standing.clone().count() < rules.teams.len().min(2) {
        match context.events::<Resigned>() {
            [] => (standing.clone().next(), "elimination"),
            _ => (standing.clone().next(), "resignation"),
        }
    } else if holders.clone().next().is_some() {
        (best(rules, &accounts, holders), "zones")
    } else if victory.time_limit.is_some_and(is_time_up) {
        (best(rules, &accounts, standing), "score")
    } else {
        return;
    };
    let winners = winner.iter().flat_map(|&team| rules.players_of(team));
    let scores = (0..context.setup().players).map(|player| accounts.of(PlayerId(player)).score);
    contest.verdict = Some(Verdict::new(winners.copied(), reason).with_scores(scores));
}

/// The team with the highest score, unless two share it.
fn best(
    rules: &Rules,
    accounts: &Accounts,
    teams: impl Iterator<Item = TeamId> + Clone,
) -> Option<TeamId> {
    let score_of = |&player: &PlayerId| u128::from(accounts.of(player).score);
    let score = |team| rules.players_of(team).iter().map(score_of).sum::<u128>();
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
        let hold_time = ticks(victory.hold_time, context.setup());
        let wins = context.tick().after(1 + hold_time);
        let holders = standing.filter(|&team| {
            let held = zones.iter().filter(|(_, zone)| zone.owner == Some(team));
            victory
                .zones
                .is_some_and(|needed| held.count() as u32 >= needed)
        });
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
        let account = context.resource::<Accounts>().of(player);
        let has_lost = match elimination {
            Some(Elimination::Units) => account.units == 0,
            Some(Elimination::Buildings) => account.buildings == 0,
            None => false,
        };
        let resigns = || context.events::<Resigned>().contains(&Resigned { player });
        if !account.out && (has_lost || resigns()) {
            if let Some(account) = context.resource_mut::<Accounts>().of_mut(player) {
                account.out = true;
            }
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
