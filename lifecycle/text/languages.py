"""The words that teams write records in.

Each line is `meaning: phrase, phrase...`. The first phrase is the one that adrl writes. Matching
ignores case, accents and punctuation. `gist` names sections that stand in for a missing decision,
and `links` names sections where each link says what kind it is.
"""

from typing import Final

#: "Superseded" in the languages that name the successor before the verb, which is group 1 to 3.
SUPERSEDED_LAST: Final = (
    r"被[^。]{0,200}?(取代|替代)"
    r"|(?:により|によって|に|で)\s*(置換|置き換え|代替)"
    r"|(?:의해|로)\s*(대체)"
)

LANGUAGES: Final = {
    "en": """
proposed: Proposed, proposal, propose, draft, drafted, drafting, pending, review, in review
proposed: under review, for review, reviewing, ready for review, needs review, awaiting review
proposed: awaiting approval, awaiting decision, under discussion, in discussion, discussion
proposed: discussing, under consideration, rfc, request for comments, wip, work in progress, open
proposed: submitted, suggested, undecided, initial draft, first draft, early draft, last call
proposed: pending approval, pending review, pending decision, final draft, final review
proposed: final proposal, active proposal, active draft, draft complete, review complete
proposed: in consideration, being considered, considering, for consideration, under evaluation
proposed: in evaluation, evaluating, under investigation, proposing
proposed: active discussion, awaiting feedback, up for discussion, needs discussion, for discussion
accepted: Accepted, accept, approved, implemented, adopted, active, done, decided, agreed, final
accepted: finalized, finalised, ratified, complete, completed, in effect, in force, in use, enacted
accepted: confirmed, endorsed, signed off, shipped, acepted, accpeted, accepeted, aproved
accepted: conditionally accepted, provisionally accepted, tentatively accepted, implementable
rejected: Rejected, reject, declined, withdrawn, abandoned, cancelled, canceled, denied, refused
rejected: discarded, dropped, not accepted, not adopted, not approved, wontfix, won't do, won't fix
deprecated: Deprecated, obsolete, obsoleted, retired, outdated, depreciated, discontinued, revoked
deprecated: no longer valid, no longer relevant, no longer applicable
superseded: Superseded, superceded, replaced, superseeded, superceeded, supeseded, supplanted
supersedes: Supersedes, supercedes, superseeds, supersede, superseding, superceding, replaces
supersedes: replacing, obsoletes, deprecates, predecessor
superseded_by: Superseded by, superceded by, superseeded by, superceeded by, replaced by, successor
superseded_by: deprecated by, deprecated in favour of, deprecated in favor of
superseded_by: obsoleted by, replaced with, superseded with, supplanted by, supersededby
amends: Amends, amending, extends, refines, clarifies, modifies, amendment to
amended_by: Amended by, extended by, refined by, clarified by, modified by, amended in, amendedby
relates: Relates to, related, related to, relates, related adr, related adrs, related decisions
relates: related decision, related records, see also, depends on, builds on, complements
partly: partially, partly, in part, partial, parts, part, mostly, largely
adverbial: on, in, since, as, by, at, because, due, after, see, with, from
filler: this, the, adr, decision, record, document, is, was, has, been, now, currently, status
filler: fully, formally, officially, later, since, then, and, on, as, of, in, at, it, see, new
filler: still, a
status: Status, state, adr status, decision status, current status, document status, status history
status: rfc status, proposal status, design status, page status, approval status, lifecycle status
date: Date, decision date, date decided, decided, decided on, decided at, date of decision
date: adr date, revdate, date s
created: created, created on, created at, date created, creation date, creation, written, published
created: date proposed, proposed on, proposed date, date accepted, accepted on, accepted date
created: date approved, approved on, approval date, start date, effective date, date published
created: date started, started, started on, date opened, date raised, date written
updated: updated, last updated, updated on, updated at, last modified, modified, last update
updated: date updated, lastmod, last revised, revised
deciders: Deciders, decider, decision makers, decision maker, decided by, approvers, approved by
deciders: decider s, decision maker s
tags: Tags, tag, keywords, labels, categories, topics
scope: Scope, applies to, appliesto, paths, files, globs, affected paths, affected files
title: Title, name, short title, decision title, adr title
meta: metadata, meta, header, document control, document information, details, properties, info
meta: adr metadata, decision record, record details
links: links, references, more information, relationships, relations, notes, supersession
context: Context, context and problem statement, problem statement, problem, background, issue
context: situation, motivation, problem description, the problem, context and problem, why
decision: Decision, decision outcome, decisions, outcome, the decision, chosen option, resolution
decision: chosen solution, final decision, proposed decision, decision made, selected option
decision: decision statement, architecture decision, our decision, decision summary
decision: what we'll do, what we will do, what we decided, what we are doing, what we're doing
decision: what we're going to do, what we are going to do, what was decided, what we chose, verdict
decision: what did we decide, what have we decided, chosen approach, selected approach, the choice
decision: selected solution, chosen alternative, agreed approach, architectural decision
decision: design decision, decision taken, decision details, decision s, decisions made
gist: recommendation, proposal, proposed solution, solution, proposed design, proposed change
gist: proposed changes, conclusion, what, y statement, approach, design, detailed design, how
gist: specification, summary, tl dr, tldr, abstract, overview, implementation, description
rationale: Rationale, justification, reasoning, reasons, argument, decision rationale, reason
alternatives_considered: Alternatives Considered, considered options, options considered, options
alternatives_considered: alternatives, considered alternatives, rejected alternatives, positions
alternatives_considered: alternative approaches, other options, alternative solutions
alternatives_considered: alternative options, other options considered, possible solutions
alternatives_considered: rejected options, options rejected, alternatives rejected
alternatives_considered: other options explored, options explored, options evaluated
alternatives_considered: evaluated options, options analysis, approaches considered
alternatives_considered: considered approaches, considered solutions, solutions considered
alternatives_considered: other alternatives, evaluated alternatives, alternatives evaluated
alternatives_considered: solution options, other approaches
consequences: Consequences, positive consequences, negative consequences, implications, consequence
consequences: neutral consequences, decision consequences
other: confirmation, validation, decision drivers, pros and cons of the options, changelog
other: authors, author, table of contents, contents, introduction, goals, compliance
""",
    "de": """
proposed: Vorgeschlagen, vorschlag, entwurf, offen, in prüfung, in diskussion, ausstehend, in arbeit
accepted: Akzeptiert, angenommen, genehmigt, beschlossen, entschieden, umgesetzt, implementiert
accepted: freigegeben, aktiv, gültig, verabschiedet
rejected: Abgelehnt, verworfen, zurückgezogen
deprecated: Veraltet, überholt, obsolet, hinfällig
superseded: Ersetzt, abgelöst
supersedes: Ersetzt, löst ab
superseded_by: Ersetzt durch, abgelöst durch, abgelöst von, ersetzt von, überholt durch, nachfolger
amends: Ergänzt, ändert, erweitert
amended_by: Ergänzt durch, geändert durch, erweitert durch
relates: Siehe auch, verwandt, verwandte entscheidungen, verwandte adrs
partly: teilweise
status: Status, zustand
date: Datum, entscheidungsdatum
created: erstellt, erstellt am
updated: aktualisiert, zuletzt aktualisiert, stand
deciders: Entscheider, entscheidungsträger
title: Titel
links: referenzen, verweise, weitere informationen
context: Kontext, kontext und problemstellung, problemstellung, hintergrund, ausgangslage
decision: Entscheidung, entscheidungen, ergebnis der entscheidung, entscheidungsergebnis, beschluss
gist: lösung, ergebnis, empfehlung, zusammenfassung
rationale: Begründung
alternatives_considered: Betrachtete Alternativen, alternativen, betrachtete optionen, optionen
consequences: Konsequenzen, folgen, auswirkungen, positive konsequenzen, negative konsequenzen
""",
    "fr": """
proposed: Proposé, proposée, proposition, brouillon, en attente, en discussion, en revue, à valider
accepted: Accepté, acceptée, approuvé, approuvée, adopté, adoptée, validé, validée, acté, actée
accepted: décidé, implémenté, implémentée, actif
rejected: Rejeté, rejetée, refusé, refusée, abandonné, abandonnée, annulé, annulée
deprecated: Déprécié, dépréciée, obsolète, périmé, caduc, caduque
superseded: Remplacé, remplacée, supplanté
supersedes: Remplace
superseded_by: Remplacé par, remplacée par, supplanté par
amends: Amende, modifie
amended_by: Amendé par, amendée par, modifié par, modifiée par
relates: Voir aussi, lié à, décisions liées
partly: partiellement, en partie
status: Statut, état
date: Date, date de décision
deciders: Décideurs
title: Titre
links: liens
context: Contexte, contexte et problématique, problème, problématique
decision: Décision, résultat de la décision, décision prise, option choisie, solution retenue
rationale: Justification, raisons
alternatives_considered: Options envisagées, alternatives envisagées, options considérées
consequences: Conséquences, conséquences positives, conséquences négatives
""",
    "es": """
proposed: Propuesto, propuesta, borrador, pendiente, en revisión, en discusión
accepted: Aceptado, aceptada, aprobado, aprobada, adoptado, adoptada, implementado, implementada
accepted: vigente, activo, activa, decidido
rejected: Rechazado, rechazada, descartado, descartada, cancelado, cancelada
deprecated: Obsoleto, obsoleta, deprecado, deprecada, desaprobado, en desuso
superseded: Reemplazado, reemplazada, sustituido, sustituida, superado, superada
supersedes: Reemplaza a, reemplaza, sustituye a, sustituye
superseded_by: Reemplazado por, reemplazada por, sustituido por, sustituida por, superado por
superseded_by: superada por
amends: Modifica, enmienda
amended_by: Modificado por, modificada por, enmendado por
relates: Relacionado con, relacionado, relacionados, véase también, decisiones relacionadas
partly: parcialmente
status: Estado, estatus
date: Fecha, fecha de decisión
deciders: Decisores
title: Título
links: enlaces, referencias
context: Contexto, contexto y problema, problema, antecedentes
decision: Decisión, resultado de la decisión, decisión tomada, opción elegida
rationale: Justificación, razones
alternatives_considered: Alternativas consideradas, alternativas, opciones consideradas, opciones
consequences: Consecuencias, consecuencias positivas, consecuencias negativas
""",
    "pt": """
proposed: Proposto, proposta, rascunho, pendente, em revisão, em análise, em discussão
accepted: Aceito, aceita, aceite, aprovado, aprovada, adotado, adotada, implementado, ativo
rejected: Rejeitado, rejeitada, recusado, recusada
deprecated: Descontinuado, descontinuada, depreciado, depreciada, obsoleto, obsoleta
superseded: Substituído, substituída
supersedes: Substitui
superseded_by: Substituído por, substituída por, substituído pela, substituído pelo
superseded_by: substituída pela
amends: Altera, emenda
amended_by: Alterado por, alterada por
relates: Relacionado a, veja também, decisões relacionadas
status: Status, estado, situação
date: Data, data da decisão
deciders: Decisores
context: Contexto, contexto e problema
decision: Decisão, resultado da decisão, decisão tomada
rationale: Justificativa, justificação
alternatives_considered: Alternativas consideradas, opções consideradas
consequences: Consequências, consequências positivas, consequências negativas
""",
    "it": """
proposed: Proposto, proposta, bozza, in revisione, in attesa
accepted: Accettato, accettata, approvato, approvata, adottato, adottata, implementato, attivo
rejected: Rifiutato, rifiutata, respinto, respinta, scartato
deprecated: Deprecato, deprecata, obsoleto
superseded: Sostituito, sostituita, superato, superata
supersedes: Sostituisce
superseded_by: Sostituito da, sostituita da, superato da, superata da
amends: Modifica
amended_by: Modificato da, modificata da
relates: Vedi anche, correlato a, decisioni correlate
partly: parzialmente
status: Stato
date: Data
deciders: Decisori
title: Titolo
context: Contesto
decision: Decisione, esito della decisione
rationale: Motivazione, motivazioni
alternatives_considered: Alternative considerate, opzioni considerate
consequences: Conseguenze
""",
    "nl": """
proposed: Voorgesteld, voorstel, concept, in behandeling
accepted: Geaccepteerd, aanvaard, goedgekeurd, aangenomen, besloten, vastgesteld, akkoord
rejected: Afgewezen, verworpen, afgekeurd, ingetrokken
deprecated: Verouderd, vervallen
superseded: Vervangen
supersedes: Vervangt
superseded_by: Vervangen door
amends: Wijzigt
amended_by: Gewijzigd door
relates: Zie ook, gerelateerd aan, gerelateerd
partly: gedeeltelijk, deels
status: Status
date: Datum
deciders: Beslissers
context: Context, achtergrond, probleemstelling, aanleiding
decision: Besluit, beslissing
rationale: Onderbouwing, motivatie
alternatives_considered: Overwogen alternatieven, alternatieven, overwogen opties
consequences: Gevolgen, consequenties
""",
    "sv": """
proposed: Föreslagen, föreslaget, förslag, utkast
accepted: Accepterad, accepterat, godkänd, godkänt, beslutad, beslutat, antagen
rejected: Avvisad, avslagen, förkastad
deprecated: Föråldrad, utfasad
superseded: Ersatt
supersedes: Ersätter
superseded_by: Ersatt av
relates: Se även
partly: delvis
status: Status
date: Datum
context: Kontext, bakgrund, sammanhang
decision: Beslut
rationale: Motivering
alternatives_considered: Alternativ, övervägda alternativ
consequences: Konsekvenser
""",
    "no": """
proposed: Foreslått, forslag, utkast
accepted: Godkjent, akseptert, vedtatt, besluttet
rejected: Avvist, forkastet, avslått
deprecated: Utdatert, foreldet, utgått
superseded: Erstattet
supersedes: Erstatter
superseded_by: Erstattet av
relates: Se også
status: Status
date: Dato
context: Kontekst, bakgrunn
decision: Beslutning, avgjørelse
rationale: Begrunnelse
alternatives_considered: Alternativer, vurderte alternativer
consequences: Konsekvenser
""",
    "da": """
proposed: Foreslået, udkast
accepted: Accepteret, godkendt, vedtaget
rejected: Afvist
deprecated: Forældet, udfaset
superseded: Erstattet
supersedes: Erstatter
superseded_by: Erstattet af
status: Status
date: Dato
context: Kontekst, baggrund
decision: Beslutning
rationale: Begrundelse
alternatives_considered: Alternativer, overvejede alternativer
consequences: Konsekvenser
""",
    "fi": """
proposed: Ehdotettu, ehdotus, luonnos
accepted: Hyväksytty, päätetty
rejected: Hylätty
deprecated: Vanhentunut
superseded: Korvattu
supersedes: Korvaa
status: Tila
date: Päivämäärä, päiväys
context: Konteksti, tausta
decision: Päätös
rationale: Perustelut
alternatives_considered: Vaihtoehdot
consequences: Seuraukset
""",
    "pl": """
proposed: Proponowany, proponowana, proponowane, zaproponowany, zaproponowana, propozycja, szkic
accepted: Zaakceptowany, zaakceptowana, zaakceptowane, zaakceptowano, przyjęty, przyjęta, przyjęte
accepted: zatwierdzony, zatwierdzona, zatwierdzone
rejected: Odrzucony, odrzucona, odrzucone
deprecated: Przestarzały, przestarzała, przestarzałe, wycofany, wycofana
superseded: Zastąpiony, zastąpiona, zastąpione
supersedes: Zastępuje
superseded_by: Zastąpiony przez, zastąpiona przez, zastąpione przez
relates: Zobacz też, powiązane
partly: częściowo
status: Status, stan
date: Data
title: Tytuł
context: Kontekst
decision: Decyzja
rationale: Uzasadnienie
alternatives_considered: Rozważane opcje, alternatywy, rozważane alternatywy
consequences: Konsekwencje
""",
    "cs": """
proposed: Navrženo, návrh
accepted: Přijato, schváleno, akceptováno
rejected: Zamítnuto, odmítnuto
deprecated: Zastaralé
superseded: Nahrazeno
supersedes: Nahrazuje
status: Stav
date: Datum
context: Kontext
decision: Rozhodnutí
rationale: Zdůvodnění
alternatives_considered: Alternativy
consequences: Důsledky
""",
    "tr": """
proposed: Önerildi, önerilen, taslak
accepted: Kabul edildi, onaylandı, kabul
rejected: Reddedildi
deprecated: Kullanımdan kaldırıldı
superseded: Değiştirildi
status: Durum
date: Tarih
context: Bağlam
decision: Karar
rationale: Gerekçe
alternatives_considered: Alternatifler
consequences: Sonuçlar
""",
    "ru": """
proposed: Предложено, предложен, предложена, черновик, на рассмотрении, на обсуждении
accepted: Принято, принят, принята, утверждено, утвержден, одобрено, реализовано, согласовано
rejected: Отклонено, отклонен, отклонена, отменено, отвергнуто
deprecated: Устарело, устарел, устарела, устаревшее
superseded: Заменено, заменен, заменена, замещено
supersedes: Заменяет
superseded_by: Заменено на, заменен на, заменена на
amends: Дополняет
amended_by: Дополнено
relates: См. также, связано с, связанные решения
partly: частично
status: Статус, состояние
date: Дата, дата решения
title: Название
links: ссылки
context: Контекст, проблема, контекст и постановка проблемы
decision: Решение, принятое решение
rationale: Обоснование
alternatives_considered: Рассмотренные варианты, альтернативы, варианты, рассмотренные альтернативы
consequences: Последствия
""",
    "uk": """
proposed: Запропоновано, чернетка
accepted: Прийнято, затверджено, схвалено
rejected: Відхилено
deprecated: Застаріло
superseded: Замінено
supersedes: Замінює
superseded_by: Замінено на
status: Статус
date: Дата
context: Контекст
decision: Рішення
rationale: Обґрунтування
alternatives_considered: Альтернативи
consequences: Наслідки
""",
    "ja": """
proposed: 提案中, 提案, 提案済み, 検討中, 下書き, ドラフト, レビュー中, 草案, 承認待ち
accepted: 承認済み, 承認, 承認済, 採用, 採択, 採用済み, 採択済み, 受理, 決定, 決定済み, 確定
accepted: 実装済み, 承認されました, 受け入れ済み
rejected: 却下, 却下済み, 不採用, 棄却, 否認, 取り下げ
deprecated: 非推奨, 廃止, 廃止済み
superseded: 置換済み, 置換, 置き換え, 置き換え済み, 代替済み
supersedes: 置換対象
relates: 関連, 関連する決定, 関連adr
partly: 一部
status: ステータス, 状態
date: 日付, 決定日, 日時
created: 作成日
updated: 更新日, 最終更新日
deciders: 決定者, 意思決定者
title: タイトル
context: コンテキスト, 背景, 文脈, 課題, 背景と課題, コンテクスト
decision: 決定, 決定事項, 決定内容, 意思決定, 結論
rationale: 理由, 根拠, 決定理由
alternatives_considered: 検討した選択肢, 代替案, 選択肢, 検討した代替案
consequences: 結果, 影響, 帰結
""",
    "zh": """
proposed: 提议中, 提议, 已提议, 草稿, 草案, 待定, 讨论中, 审核中, 评审中, 提議, 提案
accepted: 已接受, 接受, 已采纳, 采纳, 已通过, 通过, 已批准, 批准, 已实施, 已实现
accepted: 已完成, 已採納, 已通過
rejected: 已拒绝, 拒绝, 已否决, 否决, 已拒絕
deprecated: 已弃用, 弃用, 已废弃, 废弃, 已过时, 已棄用, 已廢棄
superseded: 已取代, 已被取代, 被取代, 已替代, 已被替代, 被替代
supersedes: 取代, 替代
relates: 相关, 相关决策
partly: 部分
status: 状态, 狀態
date: 日期, 决策日期
created: 创建日期
deciders: 决策者, 决策人
title: 标题
context: 背景, 上下文, 背景与问题, 问题
decision: 决策, 决定, 决策结果, 決策
rationale: 理由, 决策理由
alternatives_considered: 备选方案, 替代方案, 考虑的方案, 可选方案
consequences: 后果, 影响, 结果, 後果
""",
    "ko": """
proposed: 제안됨, 제안, 초안, 검토 중, 검토중
accepted: 승인됨, 승인, 채택, 채택됨, 수락됨, 수락, 확정, 결정됨
rejected: 거부됨, 거부, 기각, 반려, 거절됨
deprecated: 폐기됨, 폐기, 사용 중단
superseded: 대체됨, 대체
supersedes: 대체 대상
relates: 관련, 관련 결정
status: 상태
date: 날짜, 일자, 결정일
created: 작성일
deciders: 결정자
title: 제목
context: 배경, 맥락, 컨텍스트
decision: 결정, 결정 사항
rationale: 근거, 이유
alternatives_considered: 고려한 대안, 대안
consequences: 결과, 영향
""",
}
