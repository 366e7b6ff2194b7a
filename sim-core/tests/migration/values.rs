//! The changes to a type that need no code, or only an attribute.

use std::collections::{BTreeMap, VecDeque};

use phalanx_sim::setup::Flock;
use phalanx_sim::state::{DecodeError, LayoutId, Layouts, Reader, Visitor};
use phalanx_sim::{Entity, Fx, State, Tick, Vec2};

use crate::saves::{Save, all, carried, giving, migrated, version};

#[derive(Clone, Debug, PartialEq, State)]
pub struct Shield {
    pub charge: u16,
    pub ready: Tick,
}

pub const SHIELD: Shield = Shield {
    charge: 300,
    ready: Tick(9),
};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, State)]
pub enum Stance {
    Calm,
    Guard { range: u8 },
    Chase(u32),
}

/// A number with a `State` of its own making.
#[derive(Clone, Debug, PartialEq)]
pub struct ByHand<const VERSION: u32>(pub u32);

impl<const VERSION: u32> State for ByHand<VERSION> {
    const VERSION: u32 = VERSION;

    fn visit<V: Visitor>(&self, visitor: &mut V) {
        self.0.visit(visitor);
    }

    fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
        u32::read(reader).map(Self)
    }
}

#[test]
fn fields_are_found_by_name_and_a_dropped_one_is_reported() {
    #[derive(Clone, Debug, PartialEq, State)]
    struct Reordered {
        ready: Tick,
        charge: u16,
    }
    #[derive(Clone, Debug, PartialEq, State)]
    struct Shorter {
        ready: Tick,
    }

    let Reordered { ready, charge } = carried(SHIELD);
    assert_eq!(Shield { charge, ready }, SHIELD);
    let (shorter, dropped) = migrated::<Vec<Shorter>>(vec![SHIELD; 2]).unwrap();
    assert_eq!(shorter, vec![Shorter { ready }; 2]);
    assert_eq!(dropped, [r#"Shield "charge": 6 values"#]);
}

#[test]
fn a_new_field_takes_its_attribute_or_else_its_types_default() {
    #[derive(Clone, Debug, Default, PartialEq, State)]
    enum Mood {
        Angry,
        #[default]
        Content,
    }
    #[derive(Clone, Debug, PartialEq, State)]
    struct Longer<T> {
        plain: (Fx, bool, String, Option<u8>),
        charge: u16,
        lists: (Vec<u8>, [T; 2], BTreeMap<u8, u8>),
        ready: Tick,
        target: Entity,
        stance: Stance,
        mood: Mood,
        flock: Flock,
        #[state(default = Vec2::int(1, 2), renamed_from = "never")]
        facing: Vec2,
        #[state(default = ByHand(5))]
        own: ByHand<1>,
    }

    let expected = Longer {
        plain: Default::default(),
        charge: 300,
        lists: (Vec::new(), [0_i64; 2], BTreeMap::new()),
        ready: Tick(9),
        target: Entity::NONE,
        stance: Stance::Calm,
        mood: Mood::Content,
        flock: Flock::default(),
        facing: Vec2::int(1, 2),
        own: ByHand(5),
    };
    assert_eq!(carried::<Longer<i64>>(SHIELD), expected);
}

#[test]
fn a_marker_can_gain_fields_and_a_struct_can_lose_them_all() {
    #[derive(Clone, Debug, PartialEq, State)]
    struct Shield;

    assert_eq!(carried::<self::Shield>(Shield).ready, Tick(0));
    assert_eq!(migrated::<Shield>(SHIELD).unwrap().1.len(), 2);
}

#[test]
fn a_renamed_field_keeps_its_value_and_frees_its_name() {
    #[derive(Clone, Debug, PartialEq, State)]
    struct Renamed {
        charge: bool,
        #[state(renamed_from = "power")]
        #[state(renamed_from = "charge")]
        energy: u16,
        ready: Tick,
    }

    let renamed: Renamed = carried(SHIELD);
    assert_eq!((renamed.charge, renamed.energy), (false, 300));
    let charged = Renamed {
        charge: true,
        ..renamed
    };
    assert_eq!(carried::<Renamed>(charged.clone()), charged);
}

#[test]
fn a_name_that_one_rename_frees_can_go_to_another() {
    #[derive(Clone, State)]
    struct Before {
        first: u8,
        second: u8,
    }

    #[derive(Clone, Debug, PartialEq, State)]
    struct After {
        #[state(renamed_from = "first")]
        second: u8,
        #[state(renamed_from = "second")]
        third: u8,
    }

    let after: After = carried(Before {
        first: 1,
        second: 2,
    });
    assert_eq!((after.second, after.third), (1, 2));
    assert_eq!(carried::<After>(after.clone()), after);
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, State)]
enum NewStance {
    Flee,
    #[state(renamed_from = "Chase")]
    Hunt {
        #[state(renamed_from = "0")]
        prey: u64,
    },
    Guard {
        alert: bool,
        range: u16,
    },
}

const GUARD: NewStance = NewStance::Guard {
    alert: false,
    range: 4,
};

#[test]
fn variants_can_be_added_moved_renamed_and_dropped_while_unused() {
    let old = vec![Stance::Guard { range: 4 }, Stance::Chase(77)];
    let new: Vec<NewStance> = carried(old);
    assert_eq!(new, [GUARD, NewStance::Hunt { prey: 77 }]);
}

#[test]
fn a_map_whose_keys_compare_differently_is_sorted_again() {
    let old = BTreeMap::from([(Stance::Guard { range: 4 }, 1_u8), (Stance::Chase(77), 2)]);
    let new = BTreeMap::from([(NewStance::Hunt { prey: 77 }, 2_u8), (GUARD, 1)]);
    assert_eq!(carried::<BTreeMap<NewStance, u8>>(old), new);
}

#[test]
fn a_number_loads_into_any_type_that_it_fits() {
    assert_eq!(carried::<u64>(200_u8), 200);
    assert_eq!(carried::<i16>(255_u8), 255);
    assert_eq!(carried::<u8>(255_i64), 255);
    assert_eq!(carried::<i8>(-128_i32), -128);
    assert_eq!(carried::<i64>(i32::MIN), i64::from(i32::MIN));
    assert_eq!(carried::<u64>(i64::MAX), i64::MAX as u64);
}

#[test]
fn newtypes_may_come_and_go_and_one_list_loads_as_another() {
    assert_eq!(carried::<Tick>(7_u16), Tick(7));
    assert_eq!(carried::<Option<u32>>(Some(Tick(7))), Some(7));
    assert_eq!(carried::<VecDeque<u16>>([1_u8, 2]), [1, 2]);
    assert_eq!(carried::<[u8; 2]>(vec![1_u8, 2]), [1, 2]);
    assert_eq!(carried::<(u8, u8, bool)>((1_u8, 2_u8)), (1, 2, false));
}

#[test]
fn a_type_that_contains_itself_migrates_at_every_level() {
    #[derive(Clone, State)]
    struct Tree {
        value: u8,
        children: Vec<Tree>,
    }
    #[derive(Clone, Debug, State)]
    struct NewTree {
        children: Vec<NewTree>,
        value: u32,
    }

    let grow = |children, value| vec![Tree { value, children }];
    let mut trees: Vec<NewTree> = carried((140..200).fold(Vec::new(), grow));
    let mut values = Vec::new();
    while let Some(tree) = trees.pop() {
        values.push(tree.value);
        trees = tree.children;
    }
    assert!(values.into_iter().eq((140..200).rev()));
}

#[test]
fn a_hand_written_type_loads_while_its_version_is_the_same() {
    assert_eq!(
        carried::<(ByHand<1>, u32)>((ByHand::<1>(900), 5_u8)),
        (ByHand(900), 5)
    );
}

#[test]
fn a_hand_written_type_that_gives_a_layout_loads_by_it() {
    #[derive(Clone, Debug, PartialEq)]
    struct Described(u32);

    impl State for Described {
        fn visit<V: Visitor>(&self, visitor: &mut V) {
            self.0.visit(visitor);
        }

        fn read(reader: &mut Reader<'_>) -> Result<Self, DecodeError> {
            u32::read(reader).map(Self)
        }

        fn layout(layouts: &mut Layouts) -> LayoutId {
            u32::layout(layouts)
        }
    }

    assert_eq!(carried::<Described>(200_u8), Described(200));
}

#[test]
fn components_resources_and_events_can_be_added_dropped_and_reordered() {
    let old = giving(version(1).event::<i8>("gone"), "shield", SHIELD);
    let mut old = giving(giving(old, "stance", Stance::Chase(3)), "tag", 5_u8);
    old.declare_resource("wind", 1, || Fx::ONE);
    old.declare_resource("score", 1, || 12_u64);
    let mut new = version(1).resource::<u64>("score").component::<u8>("tag");
    let rain = new.declare_resource("rain", 1, || 33_u16);
    let new = new.component::<bool>("flag").event::<i16>("ping");

    let loaded = Save::of_game(old).load(new.component::<Shield>("shield"));
    let loaded = loaded.unwrap();
    let view = loaded.world.view();
    assert_eq!(all::<Shield>(&loaded.world), [SHIELD; 3]);
    assert_eq!(all::<u8>(&loaded.world), [5; 3]);
    assert_eq!(all::<bool>(&loaded.world), [false; 0]);
    assert_eq!(*view.resource::<u64>(), 12);
    assert_eq!(*view.resource_by_id::<u16>(rain), 33);
    let dropped = [
        r#"component "stance": 3 values"#,
        r#"resource "wind": 1 value"#,
    ];
    assert_eq!(loaded.dropped, dropped);
}
