use lapgate_store::*;

use crate::rig::*;

crate::contract!(
    the_logs_that_were_written_to_longest_ago_are_the_surplus,
    a_log_that_was_noted_again_is_not_struck_out,
    a_dropped_log_leaves_its_pairing_and_verdicts,
    logs_are_weighed_again_a_slice_at_a_time,
);

const EACH: u64 = 1000 + LOG_OVERHEAD_BYTES;

async fn note(rig: &mut Rig, number: u128) -> u64 {
    rig.advance(1);
    rig.store.note_logs(REALM, &[(key(number).tid, 1000)]).await.unwrap()
}

async fn survey(rig: &Rig, max_bytes: u64) -> LogSurvey {
    rig.store.survey_logs(REALM, max_bytes).await.unwrap()
}

fn numbers(logs: &[ListedLog]) -> Vec<u128> {
    logs.iter().map(|log| log.tid.as_u128()).collect()
}

async fn the_logs_that_were_written_to_longest_ago_are_the_surplus(mut rig: Rig) {
    for number in [1, 2, 3] {
        assert_eq!(note(&mut rig, number).await, number as u64 * EACH);
    }
    assert_eq!(note(&mut rig, 1).await, 3 * EACH);

    assert_eq!(survey(&rig, 3 * EACH).await, LogSurvey { bytes: 3 * EACH, ..Default::default() });
    assert_eq!(numbers(&survey(&rig, 3 * EACH - 1).await.surplus), [2]);
    assert_eq!(numbers(&survey(&rig, 0).await.surplus), [2, 3, 1]);
    assert_eq!(rig.store.survey_logs("other", 0).await, Ok(LogSurvey::default()));
}

async fn a_log_that_was_noted_again_is_not_struck_out(mut rig: Rig) {
    note(&mut rig, 1).await;
    note(&mut rig, 2).await;
    let surplus = survey(&rig, 0).await.surplus;
    note(&mut rig, 1).await;

    for log in surplus {
        rig.store.correct_log(REALM, log, 0).await.unwrap();
    }

    let left = survey(&rig, 0).await;
    assert_eq!((left.bytes, numbers(&left.surplus)), (EACH, vec![1]));
}

async fn a_dropped_log_leaves_its_pairing_and_verdicts(rig: Rig) {
    mint(&rig).await;
    let (card, verdict) = (Digest::of("card"), Confirm::Decided(vec![7]));
    rig.store.put_confirm(key(1), card, &verdict).await.unwrap();
    let batch = |byte| LogBatch { entries: 1, sealed: vec![byte; 99] };
    for (byte, bytes) in [(1, 100), (2, 200), (2, 200)] {
        assert_eq!(rig.store.append_and_weigh_log(key(1), &batch(byte)).await, Ok(bytes));
    }
    assert_eq!(rig.store.weigh_log(key(1)).await, Ok(200));

    rig.store.drop_log(key(1)).await.unwrap();

    assert_eq!(rig.store.read_log(key(1)).await, Ok(Vec::new()));
    assert_eq!(rig.store.weigh_log(key(1)).await, Ok(0));
    assert_eq!(rig.store.get_confirm(key(1), card).await, Ok(Some(verdict)));
    assert_eq!(rig.store.append_and_weigh_log(key(1), &batch(3)).await, Ok(100));
    assert_eq!(rig.store.append_and_weigh_log(key(2), &batch(3)).await, Ok(0));
}

async fn logs_are_weighed_again_a_slice_at_a_time(mut rig: Rig) {
    for number in 0..=SURVEY_SLICE as u128 {
        note(&mut rig, number).await;
    }
    assert!(survey(&rig, DAY_MS).await.unweighed.is_empty());
    rig.advance(REWEIGH_MS);

    let due = survey(&rig, DAY_MS).await.unweighed;
    assert_eq!(due.len(), SURVEY_SLICE);
    for log in due {
        rig.store.correct_log(REALM, log, 1000).await.unwrap();
    }

    let next = survey(&rig, 0).await;
    assert_eq!(numbers(&next.unweighed), [SURVEY_SLICE as u128]);
    assert_eq!(numbers(&next.surplus)[..3], [0, 1, 2]);
}
