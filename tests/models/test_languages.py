import csv
import itertools
import json

import pytest

from benchmarks.languages import measure
from tests.support import CPU
from viraal_pipeline import read_corpus
from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus.utterance import Utterance
from viraal_pipeline.learning.feature_cache import FeatureCache
from viraal_pipeline.learning.recipes import ModelSettings
from viraal_pipeline.learning.recipes.fast import FastRecipe
from viraal_pipeline.models.encoder import Encoder
from viraal_pipeline.models.languages import (
    ENGLISH,
    MULTILINGUAL,
    check_readable,
    encoder_for,
    foreign_share,
)

FOREIGN = {
    "de": "wo ist meine karte|ich kann mich nicht anmelden|rechnung bezahlen|danke|kontostand",
    "es": "quiero cancelar mi pedido|donde esta mi tarjeta|no puedo entrar|gracias|mi saldo",
    "fr": "je veux annuler ma commande|ou est ma carte|payer ma facture|merci|mot de passe oublie",
    "nl": "ik wil mijn order annuleren|waar is mijn pakket|kan niet inloggen|bedankt|mijn saldo",
    "id": "saya mau batalkan pesanan|kartu saya hilang|tidak bisa masuk|terima kasih|cek saldo",
    "ru": "где моя карта|хочу отменить заказ|не могу войти|спасибо|оплатить счёт за март",
    "ko": "카드를 잃어버렸어요|주문을 취소하고 싶어요|로그인이 안 됩니다|감사합니다|잔액 조회",
    "hi": "मेरा कार्ड खो गया है|मुझे ऑर्डर रद्द करना है|मेरा बैलेंस कितना है|धन्यवाद|बिल भरना है",
    "th": "บัตรของฉันหาย|ต้องการยกเลิกคำสั่งซื้อ|เข้าสู่ระบบไม่ได้|ขอบคุณ|ยอดเงินเท่าไหร่",
}
TERSE = "hi|ok|thanks|yes|no|balance|agent|refund pls|order 123|pin reset|menu|bye|thx|👍|atm fee"


def rows(texts):
    return [Utterance("", text) for text in (texts.split("|") if isinstance(texts, str) else texts)]


def numbered(language, n):
    texts = itertools.cycle(FOREIGN[language].split("|"))
    return rows(f"{text} {number}" for number, text in zip(range(n), texts, strict=False))


def chosen(pool):
    return encoder_for(ModelSettings().encoder, pool)


@pytest.mark.parametrize("language", FOREIGN)
def test_another_language_gets_the_multilingual_encoder(language):
    assert chosen(rows(FOREIGN[language])) == MULTILINGUAL


def test_english_gets_the_english_one_however_terse_or_full_of_codes(demo):
    codes = rows(f"order {number * 7919**3:x} {number}" for number in range(50))

    assert {chosen(pool) for pool in (demo[:200], rows(TERSE), codes, rows(["123"]))} == {ENGLISH}


def test_a_mixed_pool_is_multilingual_but_a_few_foreign_texts_do_not_make_one(demo):
    english = list({row.text: row for row in demo}.values())[:200]

    assert chosen(english + numbered("es", 15) + numbered("ru", 5)) == ENGLISH
    assert chosen(english + rows(["где моя карта"] * 500)) == ENGLISH
    assert chosen(english + numbered("es", 40) + numbered("de", 40)) == MULTILINGUAL


def test_a_few_names_and_addresses_do_not_make_a_small_pool_foreign():
    people = "Giuseppe Bianchi|Hauptstrasse 12, Berlin|Juan Pérez García|12 rue de la Paix|Anna Lee"
    english = "where is my card|cancel my order|pay my bill|I cannot log in|what is my balance"

    assert chosen(rows(f"{people}|{english}")) == ENGLISH
    assert chosen(rows(english) + numbered("ru", 6)) == MULTILINGUAL


def test_the_order_of_a_large_pool_does_not_matter():
    english = rows(f"pay my bill number {number}" for number in range(600))
    by_turns = [row for pair in zip(english, numbered("ru", 600), strict=True) for row in pair]

    assert foreign_share(by_turns) == foreign_share(by_turns[::-1]) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize(
    "name",
    [
        "atis/atis-2.train.w-intent.iob",
        "snips/train.w-intent.iob",
        "banking77/train.csv",
        "few_shot/hwu64/train",
        "hint3/curekart_train.csv",
        "hint3/sofmattress_train.csv",
        "nlupp/banking",
        "xsid/en.valid.conll",
    ],
)
def test_each_english_corpus_is_far_from_the_limit(shared_data, name):
    path = shared_data / name
    if name.startswith("hint3"):
        with path.open(encoding="utf-8") as file:
            pool = rows(row["sentence"] for row in csv.DictReader(file))
    elif name.startswith("nlupp"):
        pool = rows(row["text"] for fold in path.iterdir() for row in json.loads(fold.read_bytes()))
    else:
        pool = read_corpus(path)

    assert foreign_share(pool) < 0.02


@pytest.mark.parametrize("language", ["de", "ar", "ja", "zh"])
def test_each_other_language_of_xsid_is_too(shared_data, language):
    assert foreign_share(read_corpus(shared_data / f"xsid/{language}.valid.conll")) > 0.8


def test_a_named_encoder_that_cannot_read_the_pool_is_refused_before_any_work(
    tiny_encoder, tmp_path
):
    inputs = FeatureCache(Encoder(str(tiny_encoder), CPU), rows(FOREIGN["ru"]), tmp_path)

    with pytest.raises(InputError, match=f"cannot read 100%.*model.encoder .*{MULTILINGUAL}"):
        inputs.pool_features()

    assert not any(tmp_path.iterdir())


def test_english_that_is_full_of_unknown_words_is_not_refused(tiny_encoder):
    encoder = Encoder(str(tiny_encoder), CPU)
    pool = rows("take amoxicillin with ibuprofen|should warfarin replace clopidogrel")

    check_readable(encoder, pool)

    assert encoder.unread_share(pool) > 0.5


def pretrained(name):
    try:
        return Encoder(name, CPU)
    except InputError:
        pytest.skip(f"needs {name} from Hugging Face")


@pytest.fixture(scope="module")
def english():
    return pretrained(ENGLISH)


@pytest.fixture(scope="module")
def multilingual():
    return pretrained(MULTILINGUAL)


@pytest.mark.parametrize("language", [*FOREIGN, "ar", "ja", "zh"])
def test_the_english_encoder_is_refused_for_other_scripts_and_the_multilingual_never(
    request, english, multilingual, language, caplog
):
    if language in FOREIGN:
        pool = rows(FOREIGN[language])
    else:
        path = request.getfixturevalue("shared_data") / f"xsid/{language}.valid.conll"
        pool = rows(row.text for row in read_corpus(path))
    check_readable(multilingual, pool)
    assert not caplog.text

    if language in ("de", "es", "fr", "nl", "id"):  # it knows the letters
        check_readable(english, pool)
        assert "knows only English" in caplog.text
    else:
        with pytest.raises(InputError, match="cannot read"):
            check_readable(english, pool)


def test_the_multilingual_encoder_learns_chinese(shared_data, multilingual):
    (scores,) = measure(shared_data / "xsid", "zh", multilingual, FastRecipe(steps=150), n_seeds=1)

    assert scores["intent_accuracy"] > 0.8 and scores["slot_f1"] > 0.5
