"""The model-written vocabulary of the synthetic sample. Within a list, earlier is more frequent."""

from typing import NamedTuple


class Noun(NamedTuple):
    german: str
    german_gender: str  # m, f or n
    czech: str  # in the case that the noun's role needs
    czech_gender: str  # likewise
    adjectives: tuple[str, ...]  # German stems


class Verb(NamedTuple):
    german: tuple[str, str]  # third person singular, infinitive
    czech: tuple[str, str]
    subjects: tuple[str, ...]
    objects: tuple[str, ...]
    places: tuple[str, ...]


def _nouns(table: str) -> dict[str, Noun]:
    rows = (line.split() for line in table.strip().splitlines())
    return {row[0]: Noun(row[0], row[1], row[2], row[3], tuple(row[4:])) for row in rows}


def _verbs(table: str) -> list[Verb]:
    rows = (
        [tuple(part.split()) for part in line.split("|")] for line in table.strip().splitlines()
    )
    return [Verb((w[0], w[1]), (w[2], w[3]), *roles) for w, *roles in rows]


# German stems and the stems of Czech hard adjectives.
ADJECTIVES = {
    "alt": "star", "jung": "mlad", "klein": "mal", "groß": "velk", "neu": "nov", "rot": "červen",
    "schwarz": "čern", "weiß": "bíl", "müd": "unaven", "frisch": "čerstv", "kalt": "studen",
    "lang": "dlouh", "grün": "zelen", "süß": "sladk", "schön": "krásn", "hungrig": "hladov",
}  # fmt: skip

# Czech nominatives.
SUBJECTS = _nouns("""
Mann m muž m alt jung müd groß
Frau f žena f jung schön alt
Kind n dítě n klein müd hungrig
Hund m pes m schwarz groß hungrig
Mädchen n dívka f klein schön
Lehrer m učitel m neu müd
Katze f kočka f weiß schwarz klein
Koch m kuchař m jung neu
Pferd n kůň m weiß alt
""")

# Czech accusatives, none of them masculine animate.
OBJECTS = _nouns("""
Buch n knihu f neu alt lang
Brot n chléb m frisch weiß
Wasser n vodu f kalt frisch
Auto n auto n neu rot schwarz
Ball m míč m rot klein
Brief m dopis m lang schön
Suppe f polévku f kalt rot
Apfel m jablko n grün süß rot
Milch f mléko n frisch süß
Zeitung f noviny p alt
Lied n píseň f schön alt
Fleisch n maso n frisch
Tasche f tašku f groß schwarz grün
Kuchen m koláč m süß groß
""")

# Czech locatives, and the German and Czech preposition of each.
PLACES = _nouns("""
Park m parku m groß grün
Küche f kuchyni f klein neu
Straße f ulici f lang
Garten m zahradě f schön grün
Stadt f městě n alt groß
Wiese f louce f grün
Zimmer n pokoji m klein kalt
Markt m trhu m alt
""")
PREPOSITIONS = {
    "Park": ("in", "v"), "Küche": ("in", "v"), "Straße": ("auf", "na"), "Garten": ("in", "v"),
    "Stadt": ("in", "v"), "Wiese": ("auf", "na"), "Zimmer": ("in", "v"), "Markt": ("auf", "na"),
}  # fmt: skip

# Forms | subjects | objects | places
VERBS = _verbs("""
isst essen jí jíst | Kind Mann Mädchen Frau | Brot Suppe Apfel Kuchen Fleisch | Küche Garten
liest lesen čte číst | Frau Lehrer Mann Mädchen | Buch Zeitung Brief | Zimmer Park Garten
schläft schlafen spí spát | Katze Hund Kind Mann | | Zimmer Garten Wiese
kauft kaufen kupuje kupovat | Frau Mann Koch | Auto Brot Tasche Milch Fleisch Buch | Markt Stadt
trinkt trinken pije pít | Hund Katze Pferd Kind | Wasser Milch | Küche Wiese
sucht suchen hledá hledat | Hund Mädchen Mann Lehrer | Ball Tasche Auto Brief | Park Straße Stadt
läuft laufen běží běžet | Hund Pferd Kind Mann | | Wiese Straße Park
schreibt schreiben píše psát | Lehrer Frau Mädchen | Brief Buch Lied | Zimmer
kocht kochen vaří vařit | Koch Mann Frau | Suppe Fleisch | Küche
wartet warten čeká čekat | Mann Frau Lehrer | | Straße Stadt Markt
singt singen zpívá zpívat | Mädchen Kind Frau | Lied | Garten Straße
wäscht waschen myje mýt | Mann Koch | Auto Apfel | Straße Küche
""")

NAMES = ("Anna", "Martin", "Eva", "David")
TIMES = (("heute", "dnes"), ("jetzt", "teď"), ("oft", "často"), ("abends", "večer"))
MODALS = (("will", "chce"), ("muss", "musí"), ("kann", "může"))
CONJUNCTIONS = (("weil", "protože"), ("während", "zatímco"), ("wenn", "když"))
