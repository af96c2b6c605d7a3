"""The published sets of predictors, by their names in Sambanis's data."""

# ruff: noqa: SIM905

MUCHLINSKI_90 = """
    ager agexp anoc army85 autch98 auto4 autonomy avgnabo centpol3 coldwar decade1 decade2 decade3
    decade4 dem dem4 demch98 dlang drel durable ef ef2 ehet elfo elfo2 etdo4590 expgdp exrec fedpol3
    fuelexp gdpgrowth geo1 geo2 geo34 geo57 geo69 geo8 illiteracy incumb infant inst inst3 life lmtnest
    ln_gdpen lpopns major manuexp milper mirps0 mirps1 mirps2 mirps3 nat_war ncontig nmgdp nmdp4_alt
    numlang nwstate oil p4mchg parcomp parreg part partfree plural plurrel pol4 pol4m pol4sq polch98
    polcomp popdense presi pri proxregc ptime reg regd4_alt relfrac seceduc second semipol3 sip2 sxpnew
    sxpsq tnatwar trade warhist xconst
""".split()

FEARON_LAITIN = """
    warhist ln_gdpen lpopns lmtnest ncontig oil nwstate inst3 pol4 ef relfrac
""".split()

COLLIER_HOEFFLER = """
    sxpnew sxpsq ln_gdpen gdpgrowth warhist lmtnest ef popdense lpopns coldwar seceduc ptime
""".split()

HEGRE_SAMBANIS = """
    lpopns ln_gdpen inst3 parreg geo34 proxregc gdpgrowth anoc partfree nat_war lmtnest decade1 pol4sq
    nwstate regd4_alt etdo4590 milper geo1 tnatwar presi
""".split()

CLASSIC_LOGITS = {
    "fearon_laitin": FEARON_LAITIN,
    "collier_hoeffler": COLLIER_HOEFFLER,
    "hegre_sambanis": HEGRE_SAMBANIS,
}
